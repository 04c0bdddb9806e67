#!/usr/bin/env bash
# The second half of the README's `npm ci && npm test`.
source "$(dirname "$0")/../common.sh"

npm test
