#!/usr/bin/env bash
# Proves that an older toolkit builds gpuprobe: gets it from conda-forge, builds build/cuda-VERSION/gpuprobe
# for every architecture that it knows, and runs that. Further arguments go to CMake.
#
#     scripts/build_with_cuda.sh 12.0
#     scripts/build_with_cuda.sh 12.8 -DGPUPROBE_CUTLASS=ON
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:?usage: scripts/build_with_cuda.sh VERSION [CMAKE OPTION]...}
source scripts/setup.sh
get_build_tools program

toolkit=$tools/cuda-$version
[ -x "$toolkit/env/bin/nvcc" ] ||
    tools=$toolkit conda_install cuda-nvcc-impl cuda-cudart-static "cuda-version=$version"

folder=build/cuda-$version
cmake -S . -B "$folder" --log-level=NOTICE "-DCMAKE_CUDA_COMPILER=$toolkit/env/bin/nvcc" \
    -DGPUPROBE_ARCHITECTURES=release -DGPUPROBE_TESTS=OFF "${@:2}"
cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

"$folder/gpuprobe" --version | grep -F "nvcc $version"
"$folder/gpuprobe" check results/h100 --strict | tail -n 1
status=0
"$folder/gpuprobe" run all --out "$folder/results" || status=$?
[ "$status" != 3 ] || say "Built, not run: there is no usable GPU here."
[ "$status" = 3 ] || exit "$status"
