#!/bin/sh
# What `make check` and `make installcheck` run: two ranks on one simulated node and then on two,
# where the report must show each operation on its route. The MPI library would give right answers too.
#
#   smoke.sh preloaded WRAITH_RUN                 programs/ring.c, compiled with $MPICC
#   smoke.sh linked|static WRAITH_RUN FLAGS...    the same, linked with FLAGS and not preloaded
#   smoke.sh NAME WRAITH_RUN PROGRAM ARGS...      a program that checks its own results
set -eu
name=$1 wraith_run=$2
shift 2

folder=$(mktemp -d "$PWD/smoke.XXXXXX")
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT TERM

# shellcheck disable=SC2046 # the names hold no spaces
unset $(env | sed -nE 's/^((WRAITH|CSP)_[A-Za-z0-9_]*)=.*/\1/p')
# Packages are often built as root.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

fail() {
    cat "$folder/log" >&2
    echo "FAIL: $name: $1" >&2
    exit 1
}

compile_ring() {
    # shellcheck disable=SC2086 # MPICC is a list of words
    ${MPICC:?} -D_GNU_SOURCE "$(dirname "$0")/programs/ring.c" -o "$folder/ring" "$@" \
        >"$folder/log" 2>&1 || fail "the test program does not compile."
}

# total GROUP FIELD prints one of the whole job's figures, which come first in the report.
total() {
    tr -d ' \n' <"$folder/report.json" | grep -o "\"$1\":{[^}]*" |
        sed -n "1s/.*\"$2\":\([0-9]*\).*/\1/p"
}

# expect NODES ROUTES COMMAND... runs the job, whose operations must match the pattern ROUTES.
expect() {
    nodes=$1 wanted="$2 passed_through=0"
    shift 2
    : >"$folder/report.json"
    timeout -k 10 120 "$wraith_run" -n 2 --simulate-nodes "$nodes" --report="$folder/report.json" \
        "$@" </dev/null >"$folder/log" 2>&1 || fail "exit status $? on $nodes node(s)."
    # Timing and the network decide who serves what goes to another node.
    far=$(($(total operations target) + $(total operations ghost) + $(total operations host)))
    found="direct=$(total operations direct) far=$far passed_through=$(total windows passed_through)"
    echo "$found" | grep -qx "$wanted" || fail "on $nodes node(s), expected $wanted but got $found."
    echo "PASS: $name on $nodes node(s): $found"
}

# Each rank of the ring fetches from itself, and puts to and fetches from the other.
expect_ring() {
    expect 1 'direct=6 far=0' "$@"
    expect 2 'direct=2 far=4' "$@"
}

case $name in
preloaded)
    compile_ring
    expect_ring "$folder/ring"
    ;;
linked | static)
    compile_ring "$@"
    # shellcheck disable=SC2016 # for the inner shell, which drops wraith-run's addition
    expect_ring sh -c 'LD_PRELOAD=$1 exec "$0"' "$folder/ring" "${LD_PRELOAD-}"
    ;;
*)
    expect 2 'direct=[0-9]* far=[1-9][0-9]*' "$@"
    ;;
esac
