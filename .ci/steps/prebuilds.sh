#!/usr/bin/env bash
# All eight targets, with warnings as errors. Later steps test these binaries.
source "$(dirname "$0")/../common.sh"

need_prebuilds
node scripts/check-release.mjs
