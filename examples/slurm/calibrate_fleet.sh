#!/usr/bin/env bash
# Calibrates every GPU node of a Slurm partition, waits, and names the GPUs that stand out from their
# peers and the hosts that sent nothing. It exits as `gpuprobe compare --fleet` does.
#
#     calibrate_fleet.sh OUT PARTITION [SBATCH OPTION]...
#
# OUT is a new folder that all nodes share; it gets results/, logs/, fleet.md and fleet.xml.
# GPUPROBE names the program if it is not on PATH, SUITE a target other than `calibration`, and
# WAIT_S the seconds after which a node that is still busy is given up (default 3600).
set -euo pipefail
usage="usage: calibrate_fleet.sh OUT PARTITION [SBATCH OPTION]..."
out=$(realpath -m "${1:?$usage}")
partition=${2:?$usage}
shift 2
export GPUPROBE=${GPUPROBE:-gpuprobe}

fail() {
    echo "$1" >&2
    exit 2
}
# Older results would speak for a node that sends nothing today.
[ ! -e "$out/results" ] || fail "$out/results exists already; give a new folder"
"$GPUPROBE" run "${SUITE:-calibration}" --dry-run --out "$out/results" >/dev/null

# A line for each node that has GPUs: its name, its host's, its state and how many it should have.
nodes=$(sinfo --noheader --Node --partition="$partition" --format='%N %n %t %G' | awk '{
    gsub(/\([^)]*\)/, "", $4)
    gpus = 0
    for (i = split($4, kinds, ","); i > 0; i--)
        if (kinds[i] ~ /^gpu:/) gpus += parts[split(kinds[i], parts, ":")]
    if (gpus > 0 && !seen[$1]++) print $1, $2, $3, gpus
}')
[ -n "$nodes" ] || fail "the partition $partition has no node with GPUs"
mkdir -p "$out/results" "$out/logs"

jobs=()
trap '[ ${#jobs[@]} = 0 ] || scancel --quiet "${jobs[@]}"' EXIT
while read -r node host state gpus; do
    echo "$host" >>"$out/hosts.txt"
    if [[ $state =~ ^(down|drain|drng|fail|inval|unk)|\*$ ]]; then
        echo "$node is not asked: its state is $state" >&2
    elif job=$(sbatch --parsable --partition="$partition" --nodelist="$node" --gres="gpu:$gpus" \
        --output="${out//%/%%}/logs/$node.log" "$@" \
        "$(dirname "$0")/calibrate_node.sbatch" "$out/results" "$gpus" </dev/null); then
        jobs+=("${job%%;*}")
    fi
done <<<"$nodes"

# A controller that does not answer is no reason to think that the jobs have ended.
any_left() {
    local queue
    queue=$(squeue --noheader --me --format=%i) || return 0
    grep -qxFf <(printf '%s\n' "${jobs[@]}") <<<"$queue"
}
SECONDS=0
while [ ${#jobs[@]} != 0 ] && ((SECONDS < ${WAIT_S:-3600})) && any_left; do
    sleep $((SECONDS < 30 ? 1 : 10))
done

"$GPUPROBE" compare --fleet "$out/results" --expect-hosts "$out/hosts.txt" \
    --markdown "$out/fleet.md" --junit "$out/fleet.xml"
