#!/usr/bin/env bash
# The suite that also runs on Windows and macOS, here on Linux.
source "$(dirname "$0")/../common.sh"

need_build
node --test --test-reporter=spec --test-concurrency="$(nproc)" test/portable/*.portable.mjs
