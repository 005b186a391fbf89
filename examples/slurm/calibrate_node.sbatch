#!/usr/bin/env bash
# Calibrates every GPU of one node. calibrate_fleet.sh submits it once for each node.
#
#     sbatch --nodelist=NODE --gres=gpu:N calibrate_node.sbatch OUT N
#
#SBATCH --job-name=gpuprobe-node
#SBATCH --nodes=1
#SBATCH --time=10
#SBATCH --no-requeue
set -eu
usage="usage: sbatch --nodelist=NODE --gres=gpu:N calibrate_node.sbatch OUT N"
exec "${GPUPROBE:-gpuprobe}" run "${SUITE:-calibration}" --device all --timeout 300 \
    --out "${1:?$usage}" --expect-gpus "${2:?$usage}"
