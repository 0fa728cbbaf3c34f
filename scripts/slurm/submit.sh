#!/usr/bin/env bash
# Submits a sweep as a Slurm array, then its report, and prints the two job ids.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

resources=()
while [[ ${1:-} == --*=* ]]; do
  resources+=("$1")
  shift
done
if (($# < 3)) || [[ $1 == -* ]]; then
  echo "usage: $0 [--SBATCH-OPTION=VALUE ...] CONFIG DATA OUT [FLAGS OF mgc sweep ...]" >&2
  exit 2
fi
config=$1 data=$2 out=$3
shift 3
export MGC=${MGC:-$(command -v mgc || echo "$here/../../build/mgc")}

# The report needs none of the array's resources, but must be allowed to run.
access=()
for option in "${resources[@]}"; do
  case $option in --account=* | --partition=* | --qos=* | --reservation=*) access+=("$option") ;; esac
done

# --mem, --mem-per-cpu and --mem-per-gpu exclude each other, so the default goes only without them.
memory=(--mem=12G)
[[ -z ${SBATCH_MEM_PER_NODE:-}${SBATCH_MEM_PER_CPU:-}${SBATCH_MEM_PER_GPU:-} ]] || memory=()
for option in "${resources[@]}"; do
  case $option in --mem=* | --mem-per-*) memory=() ;; esac
done

# Slurm does not make the folder of its logs, and reads a % in their names as a pattern.
mkdir -p "$out/logs"
logs=${out//%/%%}/logs
sweep=$(sbatch --parsable --output="$logs/sweep-%A-%a.log" "${memory[@]}" "${resources[@]}" \
  "$here/sweep.sbatch" "$config" --data "$data" --out "$out" "$@")
# After any outcome, since a report says which jobs are unfinished.
report=$(env -u SBATCH_MEM_PER_CPU -u SBATCH_MEM_PER_GPU \
  sbatch --parsable --output="$logs/report-%j.log" --dependency="afterany:${sweep%%;*}" \
  "${access[@]}" "$here/report.sbatch" "$out")
echo "sweep ${sweep%%;*}"
echo "report ${report%%;*}"
