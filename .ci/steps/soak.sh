#!/usr/bin/env bash
# A short soak, by both ways of making pids wrap. Then one that is sabotaged, and has to fail.
source "$(dirname "$0")/../common.sh"

need_build
npm run --silent soak -- --count 10000
npm run --silent soak -- --count 2000 --rewind-pids

verdicts=$(npm run --silent soak -- --count 1000 --patience 3000 --sabotage 2>/dev/null) && exit 1
for check in spawns bystanders survivors zombies unsettled misreported descriptors threads heap resident; do
  grep -q "^FAIL  $check " <<<"$verdicts" || { echo "Sabotage did not fail $check: $verdicts" && exit 1; }
done
