#!/usr/bin/env bash
# Runs the formatters in check mode and the linters. Run scripts/test.sh first: clang-tidy needs
# its build.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages clang-format-22 clang-tidy-22 shellcheck
install_python mypy==2.5.0 pandas-stubs==3.1.2.261202 ruff==0.17.8
cd "$root"
find cmake include python scripts src tests tools \( -name '*.cpp' -o -name '*.h' \) -print0 |
  xargs -0 clang-format-22 --dry-run --Werror
shellcheck -x .ci/run scripts/*.sh scripts/slurm/* tests/*/*.sh
"$venv/bin/ruff" check .
"$venv/bin/ruff" format --check docs python scripts tests
"$venv/bin/mypy"
mapfile -t flags < <(standard_library_flags)
"$venv/bin/python" scripts/tidy.py "$build" "${flags[@]}"
