#!/usr/bin/env bash
# Writes every form of the report into the sweep's folder, which is the one argument.
#
#SBATCH --job-name=mgc-report
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=00:10:00
set -euo pipefail

for extension in txt md csv tex html; do
  "${MGC:-mgc}" report "$1" --out "$1/report.$extension"
done
