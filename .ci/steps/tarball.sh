#!/usr/bin/env bash
# The tarball with this machine's binaries, installed elsewhere.
source "$(dirname "$0")/../common.sh"

need_build
node --test --test-reporter=spec test/package/release/tarball.mjs
