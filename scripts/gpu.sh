#!/usr/bin/env bash
# For a GPU machine that has a Python with PyTorch, but no network.
#
#   scripts/gpu.sh pack [PYTHON [TORCH]]   on Debian or Ubuntu: builds mgc for those versions, by
#                                          default 3.12 and 2.11.0, and puts all it needs in carried/
#   scripts/gpu.sh                         on the GPU machine: tests and benchmarks
#   scripts/gpu.sh unpack | test [PYTEST ARGUMENTS] | benchmark [ARGUMENTS]
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
carried=$root/carried
build=$root/build-gpu
unpacked=$root/build-carried

pack() {
  local tree=$carried/tree program file
  export MGC_TORCH=${2:-2.11.0}
  venv=$venv-$MGC_TORCH
  install_packages binutils libgmock-dev libgtest-dev patchelf xz-utils
  install_libraries
  build_mgc -DMGC_BUILD_TESTS=ON
  rm -rf "$carried"
  mkdir -p "$tree/lib"
  for program in mgc mgc_tests; do
    strip -o "$tree/$program" "$build/$program"
    # An RPATH, unlike a RUNPATH, also serves the libraries that the carried ones need.
    patchelf --force-rpath --set-rpath "\$ORIGIN/torch:\$ORIGIN/lib" "$tree/$program"
  done
  # The C library and PyTorch must be the machine's own.
  ldd "$build"/mgc{,_tests} | grep -o '=> /[^ ]*' | cut -c4- | sort -u |
    grep -Ev '/torch/lib/|/nvidia/|/lib(c|m|dl|rt|pthread|resolv|util|gomp)\.so' | while read -r file; do
    cp "$file" "$tree/lib/"
    [[ $file == */site-packages/* ]] || strip "$tree/lib/${file##*/}"
  done
  XZ_OPT=-3 tar -cJf "$carried/programs.tar.xz" -C "$tree" .
  rm -rf "$tree"
  "$venv/bin/pip" download --quiet --disable-pip-version-check --no-deps --only-binary=:all: \
    --python-version "${1:-3.12}" --platform "manylinux_2_28_$(uname -m)" \
    --platform "manylinux2014_$(uname -m)" -d "$carried/wheels" \
    -c "$root/scripts/requirements-test.txt" cffi pycparser soundfile soxr
  du -sh "$carried"
}

unpack() {
  local wheel
  mkdir -p "$unpacked"
  tar -xJf "$carried/programs.tar.xz" -C "$unpacked"
  for wheel in "$carried"/wheels/*.whl; do python3 -m zipfile -e "$wheel" "$unpacked/python"; done
  ln -sfn "$root/configs" "$unpacked/mgc-presets"
  ln -sfn "$(python3 -c 'import importlib.util as u; print(u.find_spec("torch").origin[:-11])')lib" "$unpacked/torch"
}

# All that train or extract. Shards and Slurm are the same on any device.
run_tests() {
  "$MGC_BINARY" selftest --device cuda
  "$unpacked/mgc_tests" --gtest_brief=1 --gtest_filter='Cuda.*'
  python3 -m pytest tests/{classifiers,encoders,eval,experiment,features,prediction} \
    --ignore tests/experiment/test_clusters.py "$@"
}

benchmark() {
  python3 scripts/benchmark_gpu.py --mgc "$MGC_BINARY" "$@"
}

cd "$root"
export MGC_BINARY=$unpacked/mgc
[[ ${1:-} == pack ]] || export PYTHONPATH=$unpacked/python
case ${1:-all} in
pack | unpack) "$@" ;;
benchmark) benchmark "${@:2}" ;;
test) run_tests "${@:2}" ;;
all)
  unpack
  run_tests
  benchmark
  ;;
*)
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
  ;;
esac
