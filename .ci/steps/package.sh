#!/usr/bin/env bash
# The package as it is published: from the tarball with all eight targets, and from a git URL.
source "$(dirname "$0")/../common.sh"

need_prebuilds
with_ccache node --test --test-reporter=spec --test-concurrency=1 \
  test/package/release/{tarball,all-targets,git-url}.mjs
