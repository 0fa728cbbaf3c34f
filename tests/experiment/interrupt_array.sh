#!/usr/bin/env bash
# Submits a sweep as two tasks. At work, one is requeued and the other cancelled; then the sweep is
# submitted again. Takes CONFIG DATA OUT.
set -euo pipefail
out=$3

submit() {
  "$(dirname "$0")/../../scripts/slurm/submit.sh" --array=0-1 --cpus-per-task=1 --mem=1G "$@"
}
wait_for_second_job() {
  until grep -qs '^job 2 ' "$out/logs/sweep-$array-$1.log"; do sleep 0.02; done
}
wait_for_queue() {
  while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done
}

array=$(submit "$@" | sed -n 's/^sweep //p')
(wait_for_second_job 0 && scontrol requeue "${array}_0") &
(wait_for_second_job 1 && scancel "${array}_1") &
wait -n && wait -n
wait_for_queue
mv "$out/report.txt" "$out/first-report.txt"
submit "$@"
wait_for_queue
