#!/usr/bin/env bash
# The portable suite, or the named files of it, on Windows Node under Wine.
source "$(dirname "$0")/../common.sh"

need_prebuilds win32-x64
need_debian wine wine64
need_conda node-win
PROCGUARD_TESTS=full bash scripts/test-wine.sh "$@"
