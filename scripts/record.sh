#!/usr/bin/env bash
# Records every probe with its defaults into a folder, such as results/h100, as <probe>.json.
set -euo pipefail
folder=${1:?usage: scripts/record.sh FOLDER}
gpuprobe=$(dirname "$0")/../build/gpuprobe

"$gpuprobe" list --json | jq -r '.probes[].name' | while read -r probe; do
    "$gpuprobe" run "$probe" --out "$folder/$probe.json"
done
