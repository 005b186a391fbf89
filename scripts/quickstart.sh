#!/usr/bin/env bash
# Gets what is missing, builds gpuprobe, and runs the padding phase sweep.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

say "Step 1 of 3: looking for the build's tools."
get_build_tools program

# Without a GPU nothing is measured, so the fastest build will do. A full one that is there stays.
quick=OFF
if ! nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
    quick=ON
    [ ! -f build/CMakeCache.txt ] || quick=$(cached GPUPROBE_QUICK)
fi
say "Step 2 of 3: building, which takes a few minutes the first time."
NINJA_STATUS='[%f of %t files, %e s] ' build -DGPUPROBE_TESTS=OFF -DGPUPROBE_QUICK="${quick:-OFF}"
say "Step 3 of 3: running the padding phase sweep."

probe=shared_padding_phase_sweep
status=0
build/gpuprobe run "$probe" || status=$?
next_steps() {
    printf '\nNext, put the program on your PATH, and follow "%s" in README.md:\n' "$1"
    printf '    export PATH=%q:%s\n' "$PWD/build" "\$PATH"
}
if [ "$status" != 3 ]; then
    next_steps "Cure a kernel"
    exit "$status"
fi

printf '\nNothing was measured: there is no usable GPU here. This is what the model predicts.\n\n'
build/gpuprobe predict "$probe"
printf '\nAnd this is the sweep as recorded on an H100, checked again from its rows:\n'
build/gpuprobe check "results/h100/$probe.json"
printf 'To see it: build/gpuprobe show results/h100/%s.json\n' "$probe"
printf 'For the data sheet of that GPU: build/gpuprobe profile results/h100\n'
printf 'For all of it as a page: build/gpuprobe report results/h100 --out h100.html\n'
next_steps "Without a GPU"
