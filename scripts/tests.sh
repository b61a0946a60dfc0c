# shellcheck shell=bash
# Running pytest on a build.

# run_tests FOLDER [PYTEST_ARGS] gives each core one file of tests at a time.
run_tests() {
    local word workers
    workers=$(nproc)
    ((workers <= 8)) || workers=8
    for word in "${@:2}"; do
        # A worker has no terminal.
        [[ $word != @(-s|--capture=no|--pdb|--trace) ]] || workers=0
    done
    MPICC=${TEST_MPICC:-$(configured "$1" MPICC)}
    MPIEXEC=$(configured "$1" MPIEXEC)
    export MPICC MPIEXEC TEST_PREFIX=$PWD/$1/prefix
    python -m pytest --numprocesses="$workers" --dist=loadfile "${@:2}"
}

# The same with the tests that are marked long, and with a longer run of each search.
run_long_tests() {
    export TEST_LARGE_MODELS=${TEST_LARGE_MODELS-1} TEST_SEEDS=${TEST_SEEDS-20}
    export TEST_FUZZ_SECONDS=${TEST_FUZZ_SECONDS-60} TEST_SOAK_SECONDS=${TEST_SOAK_SECONDS-300}
    run_tests "$1" -m '' "${@:2}"
}
