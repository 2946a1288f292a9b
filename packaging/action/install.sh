#!/usr/bin/env bash
# The action's first step: finds gpuleak or builds it, and gives its path as the output "executable".
set -euo pipefail

install_build_packages() {
  if command -v meson >/dev/null && pkg-config --exists libdw fmt CLI11 nlohmann_json; then return; fi
  if ! command -v apt-get >/dev/null; then
    echo "::error::Cannot build gpuleak here. Unpack its tarball and name bin/gpuleak in the input 'executable'."
    exit 2
  fi
  local as_root=(env)
  ((EUID == 0)) || as_root=(sudo -n)
  "${as_root[@]}" apt-get update -q
  "${as_root[@]}" apt-get install -qy --no-install-recommends \
    g++ meson pkg-config libdw-dev libfmt-dev libcli11-dev nlohmann-json3-dev libunwind8
}

if ! executable=$(command -v "${INPUT_EXECUTABLE:-gpuleak}"); then
  if [[ -n ${INPUT_EXECUTABLE:-} ]]; then
    echo "::error::The input 'executable' names no program that can be run."
    exit 2
  fi
  install_build_packages
  build=$RUNNER_TEMP/gpuleak-build
  [[ -e $build/build.ninja ]] || meson setup "$build" "$GITHUB_ACTION_PATH" --buildtype=release -Dtests=disabled
  ninja -C "$build" interpose/libgpuleak.so report/gpuleak
  executable=$build/report/gpuleak
fi
echo "executable=$executable" >>"$GITHUB_OUTPUT"
