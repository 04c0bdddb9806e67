#!/usr/bin/env bash
# Signal handlers, and children before their exec, call only async-signal-safe functions.
source "$(dirname "$0")/../common.sh"

need_build
# `npm run build` makes no object files while it keeps a release build.
node scripts/node-gyp.mjs
node --test test/signal-safety/check.mjs
