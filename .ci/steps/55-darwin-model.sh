#!/usr/bin/env bash
# The macOS sources, built for Linux over a model of XNU, under the portable suite.
source "$(dirname "$0")/../common.sh"

CCACHE_BASEDIR=$PWD make --silent --jobs="$(nproc)" --file=test/darwin/model/Makefile \
  CXX='ccache g++' OUT=build/darwin-model
PROCGUARD_BINARIES=$PWD/build/darwin-model \
  node --test --test-reporter=spec test/darwin/on-model.mjs test/portable/*.portable.mjs
