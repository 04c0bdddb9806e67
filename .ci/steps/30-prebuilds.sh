#!/usr/bin/env bash
# All eight targets, with warnings as errors. Later steps test these binaries.
source "$(dirname "$0")/../common.sh"

# Each run has a fresh clone. Building in a mirror of it, where files that have not changed keep
# their path and date, makes the build incremental from run to run.
mirror=$PROCGUARD_CACHE/mirror
mkdir -p "$mirror"
exec 9>"$mirror.lock"
flock 9
update=(rsync --recursive --links --perms --checksum --delete)
"${update[@]}" CMakeLists.txt package.json native scripts "$mirror"
"${update[@]}" --exclude={/@biomejs,/@deno,/@oven,/bun,/deno,/node-pty} node_modules/ "$mirror/node_modules"
(cd "$mirror" && npm run --silent prebuilds -- "$@")
rsync --archive "$mirror/prebuilds/" prebuilds
node scripts/check-release.mjs
