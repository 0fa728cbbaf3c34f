#!/usr/bin/env bash
# Builds the wheel into dist/, for any Linux with glibc 2.28, with every library but PyTorch's
# inside. It needs micromamba.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
build=$root/build-wheel
old=$build/libraries

install_libraries
install_python auditwheel==6.8.2 nanobind==3.1.0 patchelf==0.19.3.0 scikit-build-core==1.2.1
# conda-forge builds for an old glibc. These versions also ask for no newer libstdc++, and this
# libarchive links to nothing under the GPL. Three libraries are Debian's, which ask for as little.
[[ -d $old ]] || micromamba create --quiet --yes --prefix "$old" --channel conda-forge \
  sysroot_linux-64=2.28 tbb-devel=2021.7 'libarchive=*=lgpl*' libcurl=8.21.0=hcf29cc6_1 \
  libxml2-16=2.15.4=hbdfff7e_1 cli11 fmt liblbfgs libsndfile libsvm libutf8proc libzip mpg123 \
  nlohmann_json openssl soxr 'spdlog>=1.15' xxhash zlib

xgboost=$(site_packages)/xgboost/lib
flags="--sysroot=$old/x86_64-conda-linux-gnu/sysroot -idirafter /usr/include"
from_debian=()
for name in hwy samplerate tag; do
  from_debian+=(-C "cmake.define.${name}_LIBRARY=/usr/lib/x86_64-linux-gnu/lib$name.so")
done
rm -rf "$build/plain"
CFLAGS=$flags CXXFLAGS=$flags LDFLAGS=-Wl,--allow-shlib-undefined CMAKE_PREFIX_PATH=$old \
  "$venv/bin/pip" wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  -C build-dir="$build/cmake" -C cmake.define.xgboost_LIBRARY="$xgboost/libxgboost.so" \
  "${from_debian[@]}" -w "$build/plain" "$root"
PATH=$venv/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$old/lib:$xgboost auditwheel repair \
  --plat manylinux_2_28_x86_64 --exclude 'libtorch*' --exclude 'libc10*' -w "$root/dist" "$build"/plain/*.whl
