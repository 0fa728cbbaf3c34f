#!/usr/bin/env bash
# Installs the peers, builds mgc and times them side by side. Arguments go to benchmark.py, or after
# the word `classical`, `corners`, `networks` or `python` to the benchmark of that name.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages time
install_libraries
install_python -r "$root/scripts/requirements-test.txt"
build_mgc -DCMAKE_BUILD_TYPE=Release -DMGC_BUILD_PYTHON=ON
cmake --build "$build" --target mgc_peak mgc_time_embedder >&2
export PYTHONPATH=$build/python
case ${1:-} in
classical | corners | networks | python) exec "$venv/bin/python" "$root/scripts/benchmark_$1.py" "${@:2}" ;;
esac
install_python ctranslate2==4.9.6 onnx==1.24.0 onnxruntime==1.32.0
install_python --no-deps openvino==2026.5.1 # without its telemetry
"$venv/bin/python" "$root/scripts/benchmark.py" "$@"
