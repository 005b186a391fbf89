#!/usr/bin/env bash
# Runs a suite as a job array, one shard to a task, into a folder that all nodes share.
#
#     sbatch --wait --array=0-7 shard_suite.sbatch OUT TARGET... [OPTION]...
#     gpuprobe check OUT
#
# With --wait, sbatch exits 0 only if every task did. GPUPROBE names the program if it is not on
# PATH. To run a few tasks again, say how many shards there are: SHARDS=8 sbatch --array=2,5 ...
#
#SBATCH --job-name=gpuprobe-shard
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --time=60
#SBATCH --requeue
set -eu
out=${1:?usage: sbatch --array=0-N shard_suite.sbatch OUT TARGET... [OPTION]...}
shift

if [ -n "${SHARDS:-}" ]; then
    shard=$SLURM_ARRAY_TASK_ID/$SHARDS
elif ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 == SLURM_ARRAY_TASK_COUNT && SLURM_ARRAY_TASK_MIN <= 1)); then
    shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$SLURM_ARRAY_TASK_COUNT
else
    echo "The array must count from 0 or 1 without gaps, or else SHARDS must be set." >&2
    exit 2
fi

# exec lets Slurm's SIGTERM reach gpuprobe, which keeps what is finished for a requeued task.
exec "${GPUPROBE:-gpuprobe}" run "$@" --shard "$shard" --out "$out" --resume
