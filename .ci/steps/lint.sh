#!/usr/bin/env bash
# Formatting, lint rules, types, the shell scripts and the workflow.
source "$(dirname "$0")/../common.sh"

need_build
need_debian clang-format shellcheck
need_conda actionlint
npm run lint
npx tsc
shellcheck --external-sources --source-path=SCRIPTDIR --exclude=SC1091,SC2119,SC2154 .ci/run .ci/*.sh .ci/*/*.sh
"$PROCGUARD_CACHE/actionlint/bin/actionlint"
