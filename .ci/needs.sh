# shellcheck shell=bash
# What a step asks for, so that it can run alone. Each does nothing if that is there already.

need_debian() {
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
  ((installed < $#)) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Installs each of these from conda-forge, into the folder of that name in the cache.
need_conda() {
  local name proof packages
  for name; do
    case $name in
      zig) proof=bin/zig packages=(zig=0.15) ;;
      actionlint | fish) proof=bin/$name packages=("$name") ;;
      recent) proof=bin/zellij packages=(firefox git gnupg zed zellij) ;;
      node-win) proof=node.exe packages=(--platform win-64 --no-deps nodejs=22) ;;
      node*) proof=bin/node packages=("nodejs=${name#node}") ;;
    esac
    [[ -e $PROCGUARD_CACHE/$name/$proof ]] && continue
    rm -rf "${PROCGUARD_CACHE:?}/$name"
    mkdir -p "$PROCGUARD_CACHE"
    micromamba create --quiet --yes --prefix "$PROCGUARD_CACHE/$name" --channel conda-forge "${packages[@]}"
    [[ -e $PROCGUARD_CACHE/$name/$proof ]]
  done
}

# need_root ARCHITECTURE PACKAGES...: unpacked with their dependencies, beside the system's own.
need_root() {
  make_scratch
  local root=$PROCGUARD_CACHE/root-$1 work=$scratch/$1 package
  [[ -d $root ]] && return
  local apt=(
    apt-get -qq -o APT::Architecture="$1" -o APT::Architectures="$1" -o APT::Sandbox::User=root
    -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
  )
  mkdir -p "$work"/{lists,archives}/partial "$PROCGUARD_CACHE"
  touch "$work/status"
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:2}"
  for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
  mv "$work/root" "$root"
}

# What the README names, besides Node.
need_toolchain() {
  need_debian g++ git make python3
}

# node_modules/, and a build of the present sources, made once in a run.
need_build() {
  [[ -f ${PROCGUARD_CI_RUN:-}/built ]] && return
  need_toolchain
  if [[ -d node_modules ]]; then npm run --silent build; else npm ci; fi
  note_build
}

note_build() {
  [[ -z ${PROCGUARD_CI_RUN:-} ]] || touch "$PROCGUARD_CI_RUN/built"
}

# The release binaries of the named targets, or of all eight.
# Each run has a fresh clone. Building in a mirror of it, where files that have not changed keep
# their path and date, makes the build incremental from run to run.
need_prebuilds() {
  need_build
  need_debian cmake ninja-build rsync
  need_conda zig
  local mirror=$PROCGUARD_CACHE/mirror update=(rsync --recursive --links --perms --checksum --delete)
  mkdir -p "$mirror"
  (
    flock 9
    "${update[@]}" CMakeLists.txt package.json native scripts "$mirror"
    "${update[@]}" --exclude={/@biomejs,/@deno,/@oven,/bun,/deno,/node-pty} node_modules/ "$mirror/node_modules"
    rm -rf "$mirror/prebuilds"
    (cd "$mirror" && npm run --silent prebuilds -- "$@")
    rsync --archive "$mirror/prebuilds/" prebuilds
  ) 9>"$mirror.lock"
}
