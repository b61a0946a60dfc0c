# shellcheck shell=bash
# Configuring, building and installing Wraith, in folders under build/.

prepare_sources() {
    [[ $PWD != *[[:space:]\"\'\#\$\&\`\\:\;\|\(\)]* ]] ||
        die "libtool and LD_PRELOAD cannot handle the path '$PWD'. Move to one with a plainer name."
    # Autoconf refuses to build elsewhere from a folder that is itself configured.
    if [[ -f config.status ]]; then
        echo "Running 'make distclean' to undo: ./configure $(./config.status --config)" >&2
        make --silent distclean >/dev/null
    fi
    [[ -x configure && -f Makefile.in ]] || ./autogen.sh
}

# build FOLDER [CONFIGURE_ARGS] configures again only when the arguments have changed.
build() (
    local folder=$1 source
    shift
    set -- "MPICC=$(mpi_compiler)" ${MPIEXEC:+"MPIEXEC=$MPIEXEC"} ${MPIFC:+"MPIFC=$MPIFC"} "$@"
    mkdir -p "$folder"
    source=$(realpath --relative-to="$folder" .) # so that the checkout can be moved
    cd "$folder" || exit
    if [[ ! -f Makefile || ! -f configured-with || $(<configured-with) != "$*" ]]; then
        rm -f configured-with
        "$source/configure" --quiet "$@" || exit
        make --silent clean >/dev/null
        echo "$*" >configured-with
    fi
    make --silent --jobs="$(nproc)"
)

# install_wraith FOLDER [CONFIGURE_ARGS] builds there and installs in FOLDER/prefix.
install_wraith() {
    prepare_sources
    build "$1" --prefix="$PWD/$1/prefix" --libdir="$PWD/$1/prefix/lib" "${@:2}" || return
    make --silent -C "$1" install >/dev/null
}

# The build that run, md, test and long share.
install_main() {
    install_wraith build ${WERROR:+--enable-werror}
}

# Without recovery, a finding ends its process and so fails a test.
install_sanitized() {
    local flags='-g1 -O1 -fno-omit-frame-pointer -fsanitize=address,undefined'
    install_wraith "$1" --without-cuda "CFLAGS=$flags -fno-sanitize-recover=all"
}

# configured FOLDER NAME prints a variable of that build.
configured() {
    sed -n "s/^$2 = //p" "$1/Makefile"
}
