#!/usr/bin/env bash
# libFuzzer on each target in test/fuzz, or the named ones, from a fixed seed. FUZZ_SECONDS and
# FUZZ_SEED make a longer search.
source "$(dirname "$0")/../common.sh"

need_debian ccache clang libclang-rt-14-dev
make_scratch
fuzz() {
  local program=$scratch/$1 flags=('-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all)
  CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 ccache clang++ "${flags[@]}" -std=gnu++20 -O1 \
    -gline-tables-only -D_GLIBCXX_ASSERTIONS -Inative -c "test/fuzz/$1.cc" -o "$program.o" &&
    clang++ "${flags[@]}" "$program.o" -o "$program" || return
  if "$program" -seed="${FUZZ_SEED:-1}" -max_total_time="${FUZZ_SECONDS:-3}" -max_len=512 \
    -timeout=25 -artifact_prefix="$scratch/" 2>"$program.log"; then
    echo "$1: $(tail -1 "$program.log")"
  else
    grep -v '^#[0-9]' "$program.log"
    return 1
  fi
}

jobs=()
(($#)) || set -- test/fuzz/*.cc
for source in "$@"; do
  fuzz "$(basename "$source" .cc)" &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit "$status"
