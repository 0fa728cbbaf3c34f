#!/usr/bin/env bash
# Installs the peers, builds mgc and times them side by side. Arguments go to benchmark.py, or after
# the word `classical`, `corners` or `networks` to the benchmark of that name.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages time
build_mgc -DCMAKE_BUILD_TYPE=Release
cmake --build "$build" --target mgc_peak >&2
install_python -r "$root/scripts/requirements-test.txt"
case ${1:-} in
classical | corners | networks) exec "$venv/bin/python" "$root/scripts/benchmark_$1.py" "${@:2}" ;;
esac
install_python ctranslate2==4.9.6 onnx==1.24.0 onnxruntime==1.32.0
install_python --no-deps openvino==2026.5.1 # without its telemetry
"$venv/bin/python" "$root/scripts/benchmark.py" "$@"
