#!/usr/bin/env bash
# Faults that only real root can set up.
source "$(dirname "$0")/../common.sh"

need_build
node --test test/faults/as-root/*.mjs
