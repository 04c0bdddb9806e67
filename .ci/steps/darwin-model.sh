#!/usr/bin/env bash
# The macOS sources, built for Linux over a model of XNU, under the portable suite and the gauntlet.
source "$(dirname "$0")/../common.sh"

need_build
need_debian ccache
CCACHE_BASEDIR=$PWD make --silent --jobs="$(nproc)" --file=test/darwin/model/Makefile \
  CXX='ccache g++' OUT=build/darwin-model
export PROCGUARD_TESTS=full PROCGUARD_BINARIES=$PWD/build/darwin-model
node --test --test-reporter=spec --test-concurrency="$(nproc)" \
  test/darwin/*.on-model.mjs test/gauntlet/slice.mjs test/portable/*.portable.mjs
full_tests test/darwin/following.test.mjs
