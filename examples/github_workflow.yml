# A gate for a self-hosted GPU runner. Copy it to .github/workflows/ of a checkout of gpuprobe.
#
# Every run calibrates the runner's GPUs and compares them with results that were trusted earlier.
# Start it by hand with `accept` to make the first such results, and after a change that you meant.
# Only a run that passes its calibration is trusted. If the change moves a built-in baseline, make
# your own with `gpuprobe baseline`, and add --baseline to the step Measure.
# It has no pull_request trigger, which would let anyone's code run on your machine.
name: GPU gate

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Trust this run's results from now on
        type: boolean
        default: false

permissions:
  contents: read

concurrency: gpu-gate

jobs:
  gate:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    env:
      GPUS: 1 # how many the runner should have
    steps:
      - uses: actions/checkout@v4

      - name: Build
        run: |
          source scripts/setup.sh
          get_build_tools program
          build -DGPUPROBE_TESTS=OFF

      - name: Measure
        id: measure
        run: |
          measure() {
            build/gpuprobe run all --device all --expect-gpus "$GPUS" --timeout 300 --resume \
              --out gate/results --junit gate/run.xml --markdown gate/run.md
          }
          # Exit 5 means that the GPU was disturbed. --resume then retakes only those results.
          measure || { code=$?; [ "$code" = 5 ] || exit "$code"; sleep 30; measure; }

      - name: Compare with the trusted results
        if: ${{ !cancelled() && !inputs.accept && steps.measure.outcome != 'skipped' }}
        run: |
          build/gpuprobe compare "$HOME/gpuprobe-trusted" gate/results \
            --junit gate/compare.xml --markdown gate/compare.md

      - name: Trust these results
        if: ${{ inputs.accept }}
        run: |
          cp -r gate/results "$HOME/gpuprobe-trusted-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          ln -sfn "gpuprobe-trusted-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" "$HOME/gpuprobe-trusted"

      - name: Summarise
        if: ${{ always() && hashFiles('gate/*.md') != '' }}
        run: for page in gate/*.md; do cat "$page"; echo; done >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: gpuprobe
          path: gate
