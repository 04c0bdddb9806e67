#!/usr/bin/env bash
# The second half of the README's `npm ci && npm test`, as root.
source "$(dirname "$0")/../common.sh"
source .ci/bare.sh

need_build
make_bare
"${bare[@]}" npm test
