#!/usr/bin/env bash
# The comparisons with node:child_process, on the newest Node: they lean on its internals.
source "$(dirname "$0")/../common.sh"

need_build
need_conda node26
PATH=$PROCGUARD_CACHE/node26/bin:$PATH full_tests test/spawn test/register
