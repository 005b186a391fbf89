#!/usr/bin/env bash
# Records the traces of the manual and the tests into a folder, such as results/traces. It needs
# nvcc, patch and PyTorch. GPUPROBE names another program than build/'s.
set -euo pipefail
mkdir -p "${1:?usage: scripts/record_traces.sh FOLDER}"
folder=$(realpath "$1")
root=$(realpath "$(dirname "$0")/..")
gpuprobe=$(realpath "${GPUPROBE:-$root/build/gpuprobe}")

# A trace holds the paths of its sources, so they are put where those say nothing of this machine.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root"/{examples/{conflicts,plain_kernels}.cu,tests/gpu/traced/arrays.cu,scripts/bench/pytorch_program.py} .
nvcc -O3 -lineinfo -arch=native conflicts.cu -o conflicts
nvcc -O3 -lineinfo -arch=native -DPAD=1 conflicts.cu -o padded
"$gpuprobe" trace --out conflicts.json -- ./conflicts
"$gpuprobe" trace --out padded.json -- ./padded
for name in plain_kernels arrays; do
    for stage in "$name" "${name}_cured"; do
        nvcc -O3 -lineinfo -arch=native "$name.cu" -o "$stage"
        "$gpuprobe" trace --out "$stage.json" -- "./$stage"
        [[ $stage != "$name" ]] || "$gpuprobe" advise "$name.json" --patch | patch -p0
    done
done
TRITON_CACHE_DIR=$work/triton "$gpuprobe" trace --out pytorch.json --blocks 1 --launches 1 \
    --kernel 'transpose,softmax*,nvjet*,*scan*,max_pool*' -- python3 pytorch_program.py
cp ./*.json "$folder"
