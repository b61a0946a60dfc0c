#!/bin/sh
# Builds wraith-md-kernels with nothing but nvcc and its host compiler, and runs it: every CPU kernel
# and the CUDA path against the reference kernel, then the benchmark. Arguments replace that default.
set -eu
if ! command -v nvcc >/dev/null; then
    echo "check-cuda: nvcc is not on the PATH. It is often in /usr/local/cuda/bin." >&2
    exit 1
fi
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
    -o "$build/wraith-md-kernels" "$source"/md/nonbonded/*.c "$source"/md/gpu/*.c \
    "$source"/md/base/fatal.c "$source"/md/base/memory.c "$source"/md/base/splines.c \
    "$source"/../apps/md-kernels/*.c -ldl -lm

if [ $# -gt 0 ]; then
    "$build/wraith-md-kernels" "$@"
elif "$build/wraith-md-kernels" --check --bench --gpu cuda; then
    echo "check-cuda: the CUDA path agrees with the reference kernel."
else
    echo "check-cuda: the CUDA path was built but has not passed. The lines above say why." >&2
    exit 1
fi
