#!/usr/bin/env bash
# Records every probe with its defaults into a folder, such as results/h100, as <probe>.json. All come
# from one card, since a profile takes no others. GPUPROBE names another program than build/'s.
set -euo pipefail
folder=${1:?usage: scripts/record.sh FOLDER}
gpuprobe=${GPUPROBE:-$(dirname "$0")/../build/gpuprobe}

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
"$gpuprobe" run all --strict --out "$fresh"
mkdir -p "$folder"
cp "$fresh"/*.json "$folder"
