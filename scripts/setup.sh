# shellcheck shell=bash
# The set-up that run.sh, test.sh and .ci/run share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# Outside the checkout, so that every clone shares the 5 GB of PyTorch.
venv=${MGC_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/mgc/venv}
# The last release whose Python can write TorchScript, which is how users bring their own encoders.
default_torch=2.15.0
default_cuda=13.2.2
torch_installer=install_torch
libraries=(libarchive-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libhwy-dev liblbfgs-dev
  libmpg123-dev libsamplerate0-dev libsndfile1-dev libsoxr-dev libspdlog-dev libssl-dev libsvm-dev
  libtag1-dev libtbb-dev libutf8proc-dev libxgboost-dev libxxhash-dev libzip-dev nlohmann-json3-dev
  zlib1g-dev)

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "error: this script is for Debian and Ubuntu. For other systems see docs/building.md." >&2
    exit 2
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: that needs root or sudo. To build without them see docs/building.md." >&2
      exit 2
    fi
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Takes pip's arguments.
install_python() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

install_libraries() {
  local release
  # shellcheck source=/dev/null
  release=$(source /etc/os-release && echo "$ID ${VERSION_ID:-}")
  case $release in "debian 9" | "debian 1"[01] | "ubuntu 1"* | "ubuntu 2"[0-3]*)
    echo "error: the libraries of $release are too old. See docs/building.md for conda." >&2
    exit 2
    ;;
  esac
  install_packages build-essential ca-certificates ccache ffmpeg ninja-build python3-dev python3-venv \
    "${libraries[@]}"
  # PyTorch's wheel holds a LibTorch with CUDA, which also runs on machines with no GPU.
  "$torch_installer"
  # Debian's XGBoost gives the header. Its library takes 1.3 times as long as the wheel's.
  compgen -G "$(site_packages)/xgboost_cpu-3.2.0.dist-info" >/dev/null ||
    install_python --no-deps xgboost-cpu==3.2.0
}

# Takes further arguments for CMake.
build_mgc() {
  cmake -S "$root" -B "$build" -G Ninja -U 'LibTorch_*' -DCMAKE_PREFIX_PATH="$(site_packages)/torch" \
    -Dxgboost_LIBRARY="$(site_packages)/xgboost/lib/libxgboost.so" \
    -DPython_EXECUTABLE="$venv/bin/python" -Wno-unused-cli "$@" >&2
  cmake --build "$build" --parallel "$(nproc)" >&2
}

site_packages() {
  echo "$venv"/lib/python3*/site-packages
}

# The PyTorch that this machine's GPUs need: the default, which is for CUDA 13, or else the last
# release with both builds for CUDA 12.
torch_version() {
  local driver=580 capability=100 oldest
  oldest=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null |
    sed -nE 's/^([0-9]+)[0-9.]*, ([0-9]+)\.([0-9])$/\1 \2\3/p' | sort -nk2) || true
  [[ -z $oldest ]] || read -r driver capability <<<"$oldest"
  if ((capability < 75 || (driver < 580 && capability < 100))); then
    echo 2.11.0+cu126
  elif ((driver < 580)); then
    echo 2.11.0+cu128
  else
    echo "$default_torch"
  fi
}

install_torch() {
  local wanted=${MGC_TORCH:-$(torch_version)}
  compgen -G "$(site_packages)/torch-$wanted*.dist-info" >/dev/null && return 0
  echo "Installing PyTorch $wanted into $venv (a download of about 3 GB)" >&2
  install_python "torch==$wanted" && return 0
  [[ $wanted == *+* ]] || return 1
  echo "warning: pip cannot find PyTorch $wanted, which this machine's GPU needs, so mgc will have" \
    "only the CPU. Set PIP_EXTRA_INDEX_URL to PyTorch's index for ${wanted#*+} and run this again." >&2
  install_python "torch==$default_torch"
}

# Whether nothing speaks for CUDA: no GPU, no Slurm that could give one, and no PyTorch chosen or
# installed.
needs_only_cpu() {
  [[ -z ${MGC_TORCH:-}${MGC_VENV:-} && ! -d $venv ]] && ! command -v sbatch >/dev/null &&
    ! nvidia-smi --list-gpus >/dev/null 2>&1
}

# The CPU build is only in PyTorch's own index. Of the default build, the CPU's library needs two
# small parts of CUDA.
install_torch_for_cpu() {
  [[ -e $venv/has-torch-$default_torch ]] && return 0
  echo "Installing PyTorch $default_torch for the CPU into $venv" >&2
  install_python --no-deps "torch==$default_torch+cpu" 2>/dev/null || {
    install_python --no-deps "torch==$default_torch"
    install_python "cuda-toolkit[cudart,cupti]==$default_cuda" 2>/dev/null
  }
  touch "$venv/has-torch-$default_torch"
}

# Clang's flags for the standard library of the default compiler, which it would not find by itself.
standard_library_flags() {
  echo -nostdinc++
  c++ -xc++ -fsyntax-only -v /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*/c++[^ ]*\)$|-isystem\1|p'
}
