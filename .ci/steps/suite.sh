#!/usr/bin/env bash
# The whole suite, or the named part of it.
source "$(dirname "$0")/../common.sh"

need_build
full_tests "$@"
