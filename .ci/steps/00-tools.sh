#!/usr/bin/env bash
# Installs what the other steps need, unless it is there already.
source "$(dirname "$0")/../common.sh"

debian=(
  ccache clang clang-format libclang-rt-14-dev llvm-14 make ninja-build python3 rsync shellcheck
  git procps strace tmux util-linux
  musl qemu-user wine wine64
)
installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${debian[@]}" 2>/dev/null | grep -cx installed || true)
if ((installed < ${#debian[@]})); then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${debian[@]}" >/dev/null
fi

# conda PREFIX FILE ARGUMENTS...: FILE, under the prefix, shows that it is installed.
conda() {
  local prefix=$PROCGUARD_CACHE/$1 proof=$2
  shift 2
  [[ -e $prefix/$proof ]] && return
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
  [[ -e $prefix/$proof ]]
}
mkdir -p "$PROCGUARD_CACHE"
conda zig bin/zig zig=0.15
conda actionlint bin/actionlint actionlint
conda node22 bin/node nodejs=22
conda node24 bin/node nodejs=24
conda node-win node.exe --platform win-64 --no-deps nodejs=22

# Debian's arm64 Node with its libraries, unpacked as a root for qemu. The system is left as it is.
arm64=$PROCGUARD_CACHE/root-arm64
if [[ ! -d $arm64 ]]; then
  make_scratch
  mkdir -p "$scratch"/{lists,archives}/partial
  touch "$scratch/status"
  apt=(
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o Dir::State="$scratch" -o Dir::State::status="$scratch/status" -o Dir::Cache="$scratch"
  )
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends nodejs musl
  for package in "$scratch"/archives/*.deb; do dpkg-deb --extract "$package" "$scratch/root"; done
  mv "$scratch/root" "$arm64"
fi
