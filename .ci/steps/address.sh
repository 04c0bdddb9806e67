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
)
test_sanitized address "${left_out[@]/#/--exclude=}" "$@"
