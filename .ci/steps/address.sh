#!/usr/bin/env bash
# The suite, or the named part of it, under AddressSanitizer and UndefinedBehaviorSanitizer.
source "$(dirname "$0")/../common.sh"
source .ci/sanitized.sh

left_out=(
  # They test where the shipped binaries are found, which PROCGUARD_BINARIES overrides.
  'test/bundling/**' 'test/package/**'
  # Bun and Deno do not link the sanitizer's runtime.
  'test/runtimes/**'
  # They run the TypeScript compiler, very slowly here, and no native code.
  test/adapters/snippets.test.mjs 'test/types/**'
  # They start many a Node, which is slow here, and reach no native code that the rest does not.
  'test/'{examples,ledger,register,services}'/**' test/harm/stopping.test.mjs
  test/gauntlet/{group,wrap}.test.mjs test/faults/{host-state,sandboxes}.test.mjs
  test/job/programs.test.mjs test/spawn/fidelity.test.mjs test/stopping/scenarios.test.mjs
  test/{identity,scale}/fallbacks.test.mjs test/{identity,load}/pid-reuse.test.mjs
  test/{cli/commands,load/ledger,racing/harm}.test.mjs
  test/adapters/{launchers,mcp-clients}.test.mjs test/gauntlet/resources.test.mjs
  test/{deadlines/suspended-host,run/host,scale/scale,spawn/hosts}.test.mjs
)
test_sanitized address "${left_out[@]/#/--exclude=}" "$@"
