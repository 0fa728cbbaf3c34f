#!/usr/bin/env bash
# Each task of the array runs one shard of a sweep. The arguments are those of `mgc sweep`, and
# MGC names the program. submit.sh submits this with its report, and asks for its memory.
#
#SBATCH --job-name=mgc-sweep
#SBATCH --array=0-3
#SBATCH --cpus-per-task=8
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# With exec, Slurm's SIGTERM reaches mgc itself.
exec "${MGC:-mgc}" sweep "$@"
