#!/usr/bin/env bash
# `npm test` as an ordinary user.
source "$(dirname "$0")/../common.sh"
source .ci/bare.sh

need_build
make_bare
# The clone may be under a home directory that only root can enter.
cp --archive . "$scratch/clone"
mkdir "$scratch/home"
chown --recursive nobody: "$scratch"/{clone,home}
cd "$scratch/clone"
setpriv --reuid=nobody --regid=nogroup --clear-groups \
  env --ignore-environment HOME="$scratch/home" PROCGUARD_WERROR=1 \
  PROCGUARD_CI_RUN="${PROCGUARD_CI_RUN:-}" npm_config_update_notifier=false "${bare[@]}" npm test
