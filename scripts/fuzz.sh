#!/usr/bin/env bash
# Fuzzes the file readers with libFuzzer under ASan and UBSan. Run scripts/test.sh first.
#
#   scripts/fuzz.sh [SECONDS] [checkpoint|safetensors|lists|table|audio]...
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

seconds=${1:-600}
readers=("${@:2}")
((${#readers[@]} > 0)) || readers=(checkpoint safetensors lists table audio)
install_packages clang-22 libclang-rt-22-dev
work=$root/build-fuzz
flags="-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all $(standard_library_flags | xargs)"
cmake -S "$root" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_CXX_FLAGS="$flags" -DMGC_BUILD_FUZZER=ON \
  -DCMAKE_EXE_LINKER_FLAGS="-L$(dirname "$(c++ -print-file-name=libstdc++.so)")" \
  -DCMAKE_PREFIX_PATH="$(site_packages)/torch"
cmake --build "$work" --target mgc_fuzzer
"$venv/bin/python" "$root/tests/io/fuzz_seeds.py" "$work/corpus"

for reader in "${readers[@]}"; do
  # With no PATH, what mgc would leave to ffmpeg is refused at once.
  env PATH=/nowhere MGC_FUZZ_READER="$reader" LSAN_OPTIONS="suppressions=$root/tests/io/fuzz_leaks.txt" \
    "$work/mgc_fuzzer" "$work/corpus/$reader" -max_total_time="$seconds" \
    -timeout=5 -malloc_limit_mb=256 -artifact_prefix="$work/$reader-" -print_funcs=0 -close_fd_mask=2
done
