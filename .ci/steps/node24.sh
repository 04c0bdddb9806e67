#!/usr/bin/env bash
# The suite, or the named part of it, on Node 24 and against the release binaries.
source "$(dirname "$0")/../common.sh"

need_prebuilds linux-x64
need_conda node24
PATH=$PROCGUARD_CACHE/node24/bin:$PATH full_tests "$@"
