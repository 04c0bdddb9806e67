#!/usr/bin/env bash
# The first half of the README's `npm ci && npm test`.
source "$(dirname "$0")/../common.sh"
source .ci/bare.sh

make_bare
"${bare[@]}" npm ci
note_build
