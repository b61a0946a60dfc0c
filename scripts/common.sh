# shellcheck shell=bash
# What the other parts of ./quickstart share.

die() {
    printf 'quickstart: %s\n' "$1" >&2
    exit "${2:-1}"
}

have() {
    type -P "$@" >/dev/null
}

# With Open MPI installed as well, Debian's plain mpicc is Open MPI's.
mpi_compiler() {
    if [[ ${MPICC-} ]]; then
        echo "$MPICC"
    elif have mpicc.mpich; then
        echo mpicc.mpich
    else
        echo mpicc
    fi
}

is_debian() {
    have apt-get dpkg-query
}

# Debian's Python packages are for its own interpreter, which need not be the first on PATH.
python() {
    if is_debian; then /usr/bin/python3 "$@"; else python3 "$@"; fi
}
