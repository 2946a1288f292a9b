# shellcheck shell=bash
# Installs what is missing, finds CUDA and configures builds. Sourced from the root of the checkout.

# shellcheck disable=SC2034 # The scripts use it.
build=$(realpath -m "${GPULEAK_BUILD:-build}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpuleak
# Debian's modules are not visible to another interpreter that comes first on the path.
python=$(command -v /usr/bin/python3 || echo python3)
jobs=$(nproc)
apt_is_updated=false
declare -A group_status=()

# Lets a clone in another folder reuse this one's objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# ccache leaves precompiled headers and freshly written files alone unless it is told otherwise.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

say() { printf '%s\n' "$*" >&2; }

compiles() { "$@" -x c++ - -o /dev/null; }

# KIND:NAME, from packages.txt.
is_present() {
  local name=${1#*:}
  case ${1%%:*} in
    command) command -v "$name" ;;
    compiler) compiles "$name" -std=c++20 <<<'#include <source_location>
                                              int main() {}' ;;
    fuzzer) compiles "$name" -fsanitize=fuzzer,address <<<'extern "C" int LLVMFuzzerTestOneInput() { return 0; }' ;;
    meson) printf '%s\n' "$name" "$(meson --version)" | sort --version-sort --check ;;
    package) pkg-config --exists "${name/</ < }" ;;
    header) compiles g++ -E -include "$name" <<<'' ;;
    library) [[ -e $cache/build/lib/$name ]] || PATH=$PATH:/sbin ldconfig -p | grep -F "$name" ;;
    module) "$python" -c "import $name" ;;
  esac >/dev/null 2>&1
}

# Prints the packages of a group, one a line. Usage: packages GROUP debian|conda all|missing
packages() {
  local group probe debian conda names
  while read -r group probe debian conda; do
    [[ $group == "$1" ]] || continue
    [[ $3 == missing ]] && is_present "$probe" && continue
    [[ $2 == debian ]] && names=$debian || names=$conda
    printf '%s\n' "${names//,/$'\n'}"
  done <scripts/lib/packages.txt
}

is_complete() { [[ -z $(packages "$1" debian missing) ]]; }

install_with_apt() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300) name
  (($#)) && command -v apt-get >/dev/null || return 0
  if ((EUID != 0)); then
    sudo true 2>/dev/null || return 0
    apt=(sudo "${apt[@]}")
  fi
  say "Installing with apt: $*"
  $apt_is_updated || "${apt[@]}" update || true
  apt_is_updated=true
  apt+=(install --yes --no-install-recommends)
  # One name that this release lacks must not keep out the others.
  "${apt[@]}" "$@" >/dev/null || for name; do "${apt[@]}" "$name" >/dev/null || true; done
}

# Usage: install_with_conda FOLDER PACKAGE...
install_with_conda() {
  local prefix=$1 client
  shift
  client=$(command -v micromamba mamba conda | head -n 1) || true
  (($#)) && [[ -n $client ]] || return 1
  say "Installing from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  "$client" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

activate() {
  local prefix=$cache/$1
  [[ -d $prefix/conda-meta ]] || return 0
  case $1 in
    python) python=$prefix/bin/python3 ;;
    build | clang) PATH=$prefix/bin:$PATH ;;
    *) PATH=$PATH:$prefix/bin ;;
  esac
  case $1 in
    build | catch2) export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig:${PKG_CONFIG_PATH:-} ;;
  esac
  command -v "$python" >/dev/null || python=python3
}

# For a group that apt was asked for.
complete_with_conda() {
  local debian conda
  is_complete "$1" && return
  mapfile -t debian < <(packages "$1" debian missing | grep -vx -e -)
  mapfile -t conda < <(packages "$1" conda all | grep -vx -e -)
  install_with_conda "$cache/$1" "${conda[@]}" && activate "$1" && is_complete "$1" && return
  say "Some packages are missing and could not be installed."
  ((${#debian[@]} == 0)) || say "  On Debian or Ubuntu: sudo apt-get install ${debian[*]}"
  ((${#conda[@]} == 0)) || say "  Or put micromamba or conda on the path and run this again, for: ${conda[*]}"
  return 1
}

# Usage: require GROUP...
# Each group is looked at once, and one call of apt serves all of them.
require() {
  local group missing incomplete=() debian=()
  for group; do
    [[ -v group_status[$group] ]] && continue
    group_status[$group]=0
    activate "$group"
    missing=$(packages "$group" debian missing)
    [[ -n $missing ]] || continue
    incomplete+=("$group")
    mapfile -t -O ${#debian[@]} debian < <(grep -vx -e - <<<"$missing")
  done
  install_with_apt "${debian[@]}"
  [[ $python == python3 && -x /usr/bin/python3 ]] && python=/usr/bin/python3
  for group in "${incomplete[@]}"; do complete_with_conda "$group" || group_status[$group]=1; done
  for group; do [[ ${group_status[$group]} == 0 ]] || return 1; done
}

# Prints the driver's version, such as 13000. Fails unless it has a GPU to offer.
gpu_driver_version() {
  "$python" - 2>/dev/null <<'PYTHON'
import ctypes
driver, version = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
assert not hasattr(driver, "cuSimKernelFault") and driver.cuInit(0) == 0
driver.cuDriverGetVersion(ctypes.byref(version))
print(version.value)
PYTHON
}

# Prints a folder with the headers and the runtime of one major version of CUDA, from conda-forge.
conda_toolkit() {
  local prefix=$cache/cuda$1 platform=linux-64 target=x86_64-linux
  [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64 target=sbsa-linux
  [[ -f $prefix/targets/$target/include/crt/host_config.h ]] ||
    install_with_conda "$prefix" "cuda-version=$1" "cuda-cudart-dev_$platform" "cuda-crt-dev_$platform" \
      "cuda-driver-dev_$platform" || return 1
  echo "$prefix/targets/$target"
}

is_toolkit() { grep -qsE '^#define CUDA_VERSION +1[2-9][0-9]{3}' "$1/include/cuda.h"; }

find_toolkit() {
  local nvcc folder driver
  if [[ -n ${GPULEAK_CUDA:-} ]]; then
    is_toolkit "$GPULEAK_CUDA" && realpath "$GPULEAK_CUDA" && return
    say "GPULEAK_CUDA is $GPULEAK_CUDA, which has no include/cuda.h of CUDA 12 or newer."
    return 1
  fi
  nvcc=$(command -v nvcc) && nvcc=$(dirname "$(dirname "$(realpath "$nvcc")")")
  for folder in "${CUDA_HOME:-}" "$nvcc" "$nvcc"/targets/* /usr/local/cuda /opt/cuda /usr; do
    [[ -n $folder ]] && is_toolkit "$folder" && echo "$folder" && return
  done
  driver=$(gpu_driver_version) || driver=13000
  conda_toolkit $((driver < 13000 ? 12 : 13)) && return
  say "The CUDA headers are missing. No GPU or driver is needed for them. Do one of these and run this again:"
  say "  install the CUDA Toolkit, 12 or newer (Ubuntu 24.04: sudo apt-get install nvidia-cuda-dev);"
  say "  set GPULEAK_CUDA to the folder of one that you have;"
  say "  put micromamba or conda on the path, and they are taken from conda-forge."
  return 1
}

# Usage: configure FOLDER MESON_OPTION...
configure() {
  local folder=$1 log again=()
  shift
  [[ -f $folder/build.ninja ]] && again=(--reconfigure)
  log=$(meson setup "${again[@]}" "$folder" "$@" 2>&1) && return
  say "$log"
  return 1
}

# Usage: configure_main TOOLKIT [MESON_OPTION...]
# Every script configures $build alike, so that none compiles again what another has. Line tables are enough for a
# backtrace, and cost much less than full debug information.
configure_main() {
  configure "$build" "-Dtoolkit=$1" -Dwerror=true -Dtests=auto -Ddebug=false -Dcpp_args=-g1 "${@:2}"
}

# Usage: compile FOLDER TARGET...
compile() { ninja -C "$1" --quiet -j "$jobs" -k 0 "${@:2}"; }
