#!/bin/sh
# Builds wraith-md-kernels with nothing but nvcc and its host compiler, and runs it: every CPU kernel
# and the CUDA path against the reference kernel, then the benchmark. Arguments replace that default.
set -eu
source=$(cd "$(dirname "$0")/../.." && pwd)
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
mkdir -p "$build/md/gpu"

# shellcheck disable=SC2086 # NVCCFLAGS is a list of words
nvcc -x cu -fatbin -ftz=true ${NVCCFLAGS:--arch=native} -I"$source" -o "$build/kernels.fatbin" \
    "$source/md/gpu/kernels.cl"
sh "$source/md/gpu/embed.sh" "$build/kernels.fatbin" >"$build/md/gpu/kernels.fatbin.inc"
nvcc -O2 -cudart none -D_GNU_SOURCE -DMD_HAVE_CUDA -I"$source" -I"$build" \
    -Xcompiler -fno-math-errno,-ffp-contract=fast,-ftree-vectorize \
    -o "$build/wraith-md-kernels" "$source"/md/nonbonded/*.c "$source"/md/nonbonded/check/*.c \
    "$source"/md/gpu/*.c -ldl -lm

[ $# -gt 0 ] || set -- --check --bench --gpu cuda
"$build/wraith-md-kernels" "$@"
