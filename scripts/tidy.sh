#!/usr/bin/env bash
# Runs clang-tidy on the files given, or on all C++ and CUDA. Needs build/ configured with the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || mapfile -t all < <(git ls-files --cached --others --exclude-standard '*.cpp' '*.cu')
sources=$(printf '%s\n' "${@:-${all[@]}}")

# Clang cannot take nvcc's command lines, and it includes a header that CUDA 13 no longer has.
cuda=$(dirname "$(realpath "$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' build/CMakeCache.txt)")")/..
mkdir -p build/tidy
touch build/tidy/texture_fetch_functions.h
cuda_flags=(-std=c++20 -I. -xcuda --cuda-host-only -nocudalib "--cuda-path=$cuda"
    -isystem "$cuda/include/cccl" -idirafter build/tidy)

# tidy SUFFIX ARGUMENT...
tidy() {
    sed -n "/\\.$1\$/p" <<<"$sources" | xargs -r -P "$(nproc)" -I FILE clang-tidy-19 --quiet FILE "${@:2}" 2>&1 |
        sed '/ warnings\? generated/d'
}
tidy cu -- "${cuda_flags[@]}"
tidy cpp -p build
