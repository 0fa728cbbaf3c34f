#!/usr/bin/env bash
# Installs what is missing, builds build/mgc and runs the main job.
#
#   scripts/run.sh [DATA] [flags for mgc run]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,4s/^# \?//p' "$0"
  exit
fi
data=
if (($# > 0)) && [[ $1 != -* ]]; then
  data=$1
  shift
  [[ -e $data ]] || { echo "error: $data does not exist." >&2; exit 2; }
fi

if needs_only_cpu; then
  venv=$venv-cpu
  torch_installer=install_torch_for_cpu
fi
install_libraries
build_mgc -DMGC_BUILD_TESTS=OFF -DMGC_BUILD_PYTHON=OFF
out=runs/base
if [[ -z $data ]]; then
  data=runs/synthetic-corpus
  out=runs/synthetic
  "$build/mgc" synth --out "$data"
fi
exec "$build/mgc" run "$data" --model wav2vec2-base-960h --layers 2 --out "$out" "$@"
