#!/usr/bin/env bash
# The suite, or the named part of it, on Node 24 and against the release binaries.
source "$(dirname "$0")/../common.sh"

need_prebuilds linux-x64
need_conda node24
# These take longest, and do not depend on the version of Node.
slow=(
  'test/'{bundling,deadlines,racing,runtimes,scale}'/**' test/gauntlet/{group,resources,wrap}.*
  test/{cli/notes,faults/sandboxes,harm/stopping,load/pid-reuse,stopping/scenarios}.*
)
(($#)) || set -- "${slow[@]/#/--exclude=}"
PATH=$PROCGUARD_CACHE/node24/bin:$PATH full_tests "$@"
