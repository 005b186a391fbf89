#!/usr/bin/env bash
# Gets what is missing, builds, and runs the tests. Arguments go to ctest: `-L gpu` runs the GPU
# tests alone, which are skipped where there is no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

get_build_tools tests
build -DGPUPROBE_TESTS=ON -DGPUPROBE_QUICK=OFF
ctest --test-dir build --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
