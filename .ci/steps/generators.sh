#!/usr/bin/env bash
# The projects that node-gyp generates for Visual Studio and macOS, which cannot be built here.
source "$(dirname "$0")/../common.sh"

need_build
need_conda node22 node24
node --test --test-reporter=spec test/package/release/generators.mjs
