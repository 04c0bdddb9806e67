#!/usr/bin/env bash
# Signal handlers, and children before their exec, call only async-signal-safe functions.
source "$(dirname "$0")/../common.sh"

node --test test/signal-safety/check.mjs
