#!/usr/bin/env bash
# What can be shown here of the binaries for other machines: symbols, and loading.
source "$(dirname "$0")/../common.sh"

node --test test/package/release/binaries.mjs
