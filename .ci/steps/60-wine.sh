#!/usr/bin/env bash
# The portable suite on Windows Node under Wine.
source "$(dirname "$0")/../common.sh"

bash scripts/test-wine.sh
