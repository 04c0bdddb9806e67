#!/usr/bin/env bash
# The tests that drive the addon's threads, or the named ones, under ThreadSanitizer.
source "$(dirname "$0")/../common.sh"
source .ci/sanitized.sh

(($#)) || set -- test/reaper/{workers,races}.test.mjs test/run/{async,outcomes}.test.mjs \
  test/signal/wait.test.mjs test/job/{output,terminal}.test.mjs test/lasting/job.test.mjs \
  test/deadlines/{once-ready,queued-starts}.test.mjs test/load/unguarded.test.mjs
test_sanitized thread "$@"
