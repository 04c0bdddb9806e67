#!/usr/bin/env bash
# What can be shown here of the binaries for other machines: symbols, and loading.
source "$(dirname "$0")/../common.sh"

need_prebuilds
need_debian llvm-14 qemu-user
need_root amd64 musl
need_root arm64 musl nodejs
node --test test/package/release/binaries.mjs
