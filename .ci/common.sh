# shellcheck shell=bash
# Sourced by .ci/run and by every step.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export PROCGUARD_CACHE=${PROCGUARD_CACHE:-$HOME/.cache/procguard}
export PROCGUARD_WERROR=1
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
source .ci/needs.sh

# Sets $scratch to a directory that is removed when the step ends.
scratch=
make_scratch() {
  [[ -n $scratch ]] && return
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

# Runs a command whose compilers reuse what any clone has compiled before. PATH is not enough:
# prebuildify puts Node's folder first, which may be the compiler's too.
with_ccache() {
  need_debian ccache >&2
  CXX='ccache g++' PATH=/usr/lib/ccache:$PATH CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 "$@"
}

# Runs vitest with whole matrices, where a test that would skip fails.
full_tests() {
  need_debian fzf gh gpg-agent iproute2 ipython3 less lsof nginx-light openssh-client procps \
    python3-pytest python3-tqdm redis-server strace tini tmux vim-tiny
  need_conda fish
  export PATH=$PATH:$PROCGUARD_CACHE/fish/bin
  PROCGUARD_TESTS=full node node_modules/vitest/vitest.mjs run "$@"
}
