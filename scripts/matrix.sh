# shellcheck shell=bash
# The tests on each of several MPIs. A HOST is the name of one, as in ./quickstart --help.

all_hosts=(debian-mpich debian-openmpi conda-mpich conda-openmpi intel abi-mpich abi-intel)

# Prints why this machine cannot have that MPI, if it cannot.
obstacle() {
    case $1 in
    debian-*) is_debian || have "mpicc.${1#*-}" || echo "mpicc.${1#*-} is not on PATH" ;;
    intel | abi-*)
        if ! have python3; then
            echo "python3 is not on PATH"
        elif [[ $1 == *intel && $HOSTTYPE != x86_64 ]]; then
            echo "Intel MPI needs x86-64"
        fi
        ;;
    conda-*)
        [[ -f build/$1/mpi/installed || $(conda_program) ]] ||
            echo "neither micromamba nor conda is on PATH"
        ;;
    esac
}

# The Fortran modules of these MPIs need a newer gfortran than most systems have. C stays with the
# system's compiler, which knows where hwloc and Python's headers are.
use_conda_mpi() {
    local folder=$PWD/build/conda-$1/mpi packages=("$1=5" 'gfortran>=15')
    # Debian's PETSc is too old to use dynamic and allocated windows.
    [[ $1 != openmpi ]] || packages+=('petsc4py>=3.26')
    install_from_conda_forge "$folder" "${packages[@]}"
    export MPICC=$folder/bin/mpicc
    # This MPICH leaves it to conda's compilers to record where its libraries are.
    export MPICH_CC="cc -Wl,-rpath,$folder/lib" MPICH_FC=$folder/bin/gfortran
    export MPICH_CXX="c++ -Wl,-rpath,$folder/lib" OMPI_CXX=c++
    export OMPI_CC=cc OMPI_FC=$folder/bin/gfortran
}

# install_wheels FOLDER PACKAGE... puts an MPI from PyPI there.
install_wheels() {
    [[ ! -f $1/installed || $(<"$1/installed") != "${*:2}" ]] || return 0
    echo "Installing ${*:2} from PyPI in $1" >&2
    rm -rf "$1"
    python -m venv "$1"
    "$1/bin/python" -m pip install --quiet "${@:2}" || die "pip could not install ${*:2}"
    echo "${*:2}" >"$1/installed"
}

use_intel_mpi() {
    export I_MPI_ROOT=$PWD/build/intel/mpi
    install_wheels "$I_MPI_ROOT" impi-devel==2021.18.1 impi-rt==2021.18.1
    # Its mpif90 looks for the modules where the wheel does not put them.
    ln -sfn mpi/gfortran "$I_MPI_ROOT/include/gfortran"
    export MPICC=$I_MPI_ROOT/bin/mpicc MPIEXEC=$I_MPI_ROOT/bin/mpiexec
    export LD_LIBRARY_PATH=$I_MPI_ROOT/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Wraith is compiled with MPICH's header for both. Intel's constants are those of a draft, so the
# tests' programs are compiled there as its users' are.
use_standard_abi() {
    local folder=$PWD/build/abi-mpich/mpi wrapper
    install_wheels "$folder" mpich==5.0.2
    if [[ $1 == intel ]]; then
        use_intel_mpi
        # The linker would look for MPICH's libfabric on that path, and find Intel's.
        export LDFLAGS=-Wl,--allow-shlib-undefined TEST_MPICC=$I_MPI_ROOT/bin/mpicc_abi
        for wrapper in "$I_MPI_ROOT"/bin/mpi{cc,cxx}; do
            printf '#!/bin/sh\nexec %s -mpi-abi "$@"\n' "$wrapper" >"${wrapper}_abi"
            chmod +x "${wrapper}_abi"
        done
    fi
    export MPICC=$folder/bin/mpicc_abi
}

use_mpi() {
    unset MPICC MPIEXEC MPIFC
    case $1 in
    debian-*)
        export MPICC=mpicc.${1#*-}
        need "${1#*-}"
        ;;
    conda-*) use_conda_mpi "${1#*-}" ;;
    intel) use_intel_mpi ;;
    abi-*) use_standard_abi "${1#*-}" ;;
    esac
}

# The two steps take HOST [PYTEST_ARGS].
test_plain() {
    install_wraith "build/$1"
    run_tests "build/$1" "${@:2}"
}

test_sanitized() {
    install_sanitized "build/$1-sanitized"
    run_tests "build/$1-sanitized" -m core "${@:2}"
}

# matrix STEP [HOSTS] [PYTEST_ARGS] goes on after an MPI has failed. One that cannot be had is a
# failure only if it was named.
matrix() {
    local host reason status hosts=() summary=() unavailable=FAILED failed=false tested=false
    local step=$1
    shift
    while [[ " ${all_hosts[*]} " == *" ${1-} "* ]]; do
        hosts+=("$1")
        shift
    done
    [[ ${1--} == -* || -e ${1%%::*} ]] ||
        die "'$1' is neither a test file nor one of these hosts: ${all_hosts[*]}" 2
    [[ ${hosts[*]} || $step != test_sanitized ]] || hosts=(debian-mpich)
    ((${#hosts[@]})) || hosts=("${all_hosts[@]}") unavailable=skipped
    need build test

    for host in "${hosts[@]}"; do
        reason=$(obstacle "$host")
        if [[ $reason ]]; then
            summary+=("$host: $unavailable, because $reason")
            [[ $unavailable == skipped ]] || failed=true
            continue
        fi
        echo "Testing on $host"
        # As the condition of an 'if', the subshell would not stop at its first error.
        set +e
        (
            set -e
            use_mpi "$host"
            "$step" "$host" "$@"
        )
        status=$?
        set -e
        tested=true
        if ((status == 0)); then
            summary+=("$host: passed")
        else
            summary+=("$host: FAILED")
            failed=true
        fi
    done
    printf '%s\n' '' "${summary[@]}"
    $tested && ! $failed
}
