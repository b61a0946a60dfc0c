# shellcheck shell=bash
# The packages that each command needs, and their installation.

# Each entry is a Debian package, then a command that finds its contents on other systems.
build_packages=(
    'build-essential have cc make'
    'autoconf have autoreconf'
    'automake have automake'
    'libtool have libtoolize'
    'pkg-config have pkg-config'
    'libhwloc-dev pkg-config --exists hwloc'
)
md_packages=(
    'tcl-dev pkg-config --exists tcl'
    'libfftw3-dev pkg-config --exists fftw3f'
    'zlib1g-dev pkg-config --exists zlib'
    'opencl-c-headers have_header CL/cl.h'
)
bundle_packages=('python3 have python3' 'patchelf have patchelf')
mpich_packages=('mpich have_mpi' 'libmpich-dev have_mpi')
openmpi_packages=(
    'openmpi-bin have_mpi'
    'libopenmpi-dev have_mpi'
    'nwchem-openmpi have_one nwchem.openmpi nwchem'
    'libscalapack-openmpi-dev have_library scalapack-openmpi scalapack'
)
test_packages=(
    'python3 have python3'
    'python3-pytest python3 -m pytest --version'
    'python3-pytest-xdist python3 -c __import__("xdist")'
    'gfortran have gfortran'
    'groff-base have groff'
    'git have git'
    'cmake have cmake'
    'spin have spin'
    'clang have clang'
    'libclang-rt-dev have clang'
    'nwchem-mpich have_one nwchem.mpich nwchem'
    'nwchem-data have_one nwchem.mpich nwchem'
    'libglobalarrays-dev have_header ga.h'
    'libarmci-mpi-dev have_header armci.h'
    'libopenblas-dev have_library openblas'
    'libscalapack-mpich-dev have_library scalapack-mpich scalapack'
    'libcoarrays-mpich-dev have_library caf_mpich caf_mpi'
    'libcaf-mpich-3 have_library caf_mpich caf_mpi'
    'python3-dev have python3-config'
    'python3-numpy python3 -c __import__("numpy")'
    'python3-matplotlib python3 -c __import__("matplotlib")'
    'python3-venv python3 -m ensurepip --version'
    "${md_packages[@]}"
    'ocl-icd-libopencl1 compgen -G /etc/OpenCL/vendors/*.icd'
    'pocl-opencl-icd compgen -G /etc/OpenCL/vendors/*.icd'
    'python3-scipy python3 -c __import__("scipy")'
    'python3-mdanalysis python3 -c __import__("MDAnalysis")'
    "${bundle_packages[@]}"
    # For the NEON kernel. Other systems go without, and skip its test.
    'gcc-aarch64-linux-gnu true'
    'libc6-dev-arm64-cross true'
    'qemu-user true'
)
# For scripts/on-rdma. Other systems go without, and skip its tests.
verbs_packages=(
    'qemu-system-x86 true'
    'busybox-static true'
    'cpio true'
    'kmod true'
    'iproute2 true'
    'ibverbs-providers true'
)
# For scripts/on-slurm, likewise.
cluster_packages=(
    'slurmctld true'
    'slurmd true'
    'slurm-client true'
    'munge true'
    'libpmix-dev true'
    'iproute2 true'
)
lint_packages=(
    'python3 have python3'
    "${md_packages[@]}"
    'libomp-dev have_header omp.h'
    'clang-format have clang-format'
    'clang-tidy have clang-tidy'
    'shellcheck have shellcheck'
    'python3-venv python3 -m ensurepip --version'
    'libglobalarrays-dev have_header ga.h'
    'libarmci-mpi-dev have_header armci.h'
    'libopenblas-dev have_library openblas'
    'libscalapack-mpich-dev have_library scalapack-mpich scalapack'
)

have_one() {
    [[ $(type -P "$@") ]]
}

have_mpi() {
    have "$(mpi_compiler)"
}

have_header() {
    "$(mpi_compiler)" -E -x c - <<<"#include <$1>"
}

have_library() {
    local name
    for name; do
        cc -shared -x c /dev/null -o /dev/null "-l$name" && return
    done
}

is_installed() {
    if is_debian; then
        [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$1") == *'<installed>'* ]]
    else
        "${@:2}"
    fi
}

install_missing() {
    local entry words missing=() as_root=()
    for entry; do
        read -ra words <<<"$entry"
        [[ " ${missing[*]} " != *" ${words[0]} "* ]] || continue
        is_installed "${words[@]}" &>/dev/null || missing+=("${words[0]}")
    done
    ((${#missing[@]})) || return 0

    is_debian || die "install your system's equivalents of these Debian packages: ${missing[*]}"
    if [[ $(id -u) != 0 ]]; then
        have sudo || die "sudo is missing. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # One broken source fails the update, though the packages may well come from another.
    "${as_root[@]}" apt-get update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends "${missing[@]}" ||
        die "apt-get could not install ${missing[*]}"
    # An earlier build may have skipped a program for want of these, so it must configure again.
    for entry in build/configured-with build/*/configured-with; do
        [[ ! -f $entry ]] || : >"$entry"
    done
}

conda_program() {
    type -P micromamba || type -P conda
}

# install_from_conda_forge FOLDER PACKAGE... also clears what has been built beside the folder.
install_from_conda_forge() {
    local conda
    [[ ! -f $1/installed || $(<"$1/installed") != "${*:2}" ]] || return 0
    conda=$(conda_program) || die "$1 is out of date, and needs micromamba or conda."
    echo "Installing ${*:2} from conda-forge in $1" >&2
    rm -rf "${1%/*}"
    "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" ||
        die "$conda could not install ${*:2}"
    echo "${*:2}" >"$1/installed"
}

# Debian 12 has none. Without micromamba or conda, its tests are skipped.
use_apptainer() {
    local folder=$PWD/build/apptainer/packages
    ! have apptainer && [[ -f $folder/installed || $(conda_program) ]] || return 0
    install_from_conda_forge "$folder" apptainer
    PATH+=:$folder/bin
}

# need GROUP... installs what is missing of these groups, all at once.
need() {
    local group entries=()
    for group; do
        case $group in
        build) entries+=("${build_packages[@]}") ;;
        mpi) [[ ${MPICC-} ]] || entries+=("${mpich_packages[@]}") ;;
        mpich) entries+=("${mpich_packages[@]}") ;;
        openmpi) entries+=("${openmpi_packages[@]}") ;;
        md) entries+=("${md_packages[@]}") ;;
        bundle) entries+=("${bundle_packages[@]}") ;;
        test) entries+=("${test_packages[@]}") ;;
        verbs) entries+=("${verbs_packages[@]}") ;;
        cluster)
            entries+=("${cluster_packages[@]}")
            # Either will do, and installing one would remove the other.
            [[ -d /usr/share/lmod ]] || entries+=('environment-modules true')
            ;;
        lint) entries+=("${lint_packages[@]}") ;;
        esac
    done
    install_missing "${entries[@]}"
}
