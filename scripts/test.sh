#!/usr/bin/env bash
# Installs what is missing, builds mgc and runs all tests. Arguments go to pytest.
#
# MGC_TEST_DATA names a folder of real data for the tests that need it; see docs/building.md.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages libgtest-dev libgmock-dev time
install_libraries
install_python -r "$root/scripts/requirements-test.txt"
build_mgc -DMGC_BUILD_TESTS=ON -DMGC_BUILD_PYTHON=ON

"$build/mgc_tests" --gtest_brief=1
cd "$root"
"$venv/bin/python" -m pytest "$@"
