#!/usr/bin/env bash
# Gets what is missing, builds gpuprobe, and runs the padding phase sweep.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

get_build_tools program
build -DGPUPROBE_TESTS=OFF

probe=shared_padding_phase_sweep
status=0
build/gpuprobe run "$probe" || status=$?
[ "$status" = 3 ] || exit "$status"

printf '\nNothing was measured: there is no usable GPU here. This is what the model predicts.\n\n'
build/gpuprobe predict "$probe"
printf '\nAnd this is the sweep as recorded on an H100, judged afresh from its rows:\n'
build/gpuprobe check "results/h100/$probe.json"
printf 'To see it: build/gpuprobe show results/h100/%s.json\n' "$probe"
printf 'To see all that was recorded: build/gpuprobe report results/h100 --out h100.html\n'
