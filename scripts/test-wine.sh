#!/bin/bash
# Runs the portable suite, or the given files of it, in a Windows Node under Wine.
# Needs dist/ (npm run build:js) and prebuilds/win32-x64 (npm run prebuilds -- win32-x64).
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${PROCGUARD_CACHE:-$HOME/.cache/procguard}
node=$cache/node-win/node.exe
export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
unset DISPLAY WAYLAND_DISPLAY

fail() {
  echo "test-wine.sh: $1" >&2
  exit 2
}
command -v wine >/dev/null || fail 'wine is not installed'
[ -f "$node" ] ||
  fail "no Windows Node: micromamba create -p $cache/node-win -c conda-forge --platform win-64 --no-deps nodejs=22"
[ -f prebuilds/win32-x64/procguard.node ] || fail 'first: npm run prebuilds -- win32-x64'
[ -f dist/index.js ] || fail 'first: npm run build:js'

# Debian's Wine has no preloader, so a randomly placed heap sometimes covers a page that Wine needs,
# and that process dies before it starts. A container may refuse to turn the randomness off.
wine=(setarch --addr-no-randomize wine)
setarch --addr-no-randomize true || wine=(wine)

# Ending the prefix's server would end another run's tests, so runs take turns.
exec 9>"$WINEPREFIX.lock"
flock 9

log=$(mktemp)
run_mark=PROCGUARD_WINE_RUN=$$-$RANDOM
end_wine() {
  wineserver -k 2>/dev/null || true
  wineserver -w
  # The Unix process behind a terminated conhost.exe can outlive the server. The mark tells ours.
  # One whose main thread has exited shows it only in its other threads.
  { grep -lsxzF "$run_mark" /proc/[0-9]*/task/*/environ || true; } | cut -d/ -f3 | sort -u |
    xargs --no-run-if-empty kill -KILL 2>/dev/null || true
}
trap 'end_wine; rm -f "$log"' EXIT
trap 'exit 130' INT TERM HUP

if [ ! -f "$WINEPREFIX/ready" ]; then
  { "${wine[@]}" wineboot -i && "${wine[@]}" winecfg -v win10; } </dev/null >"$log" 2>&1 9>&- ||
    fail "$(cat "$log")"
  # The server saves the registry when it ends.
  wineserver -w
  touch "$WINEPREFIX/ready"
fi

[ $# -gt 0 ] || set -- test/portable/*.portable.mjs
server_crashed() { grep -q 'wineserver crashed' "$log"; }

# Sets $status. Each file has a server of its own.
run_file() {
  : >"$log"
  # node.exe cannot use a Unix pipe as its stdio, so the output goes through a file.
  env "$run_mark" timeout 900 "${wine[@]}" "$node" --test --test-reporter=spec \
    --test-timeout=300000 "$1" </dev/null >>"$log" 2>&1 9>&- &
  local tests=$!
  # The clients of a crashed server would wait for it for ever.
  while kill -0 "$tests" 2>/dev/null && ! server_crashed; do sleep 0.2; done
  end_wine
  status=0
  wait "$tests" || status=$?
}

failed=()
for file; do
  run_file "$file"
  # Wine 8's server crashes if a process is terminated just before its first message to it. Such a
  # run has no verdict. A test that fails is not tried again.
  for _ in {1..5}; do
    server_crashed || break
    echo "test-wine.sh: Wine's own server crashed, so $file starts once more" >&2
    run_file "$file"
  done
  cat "$log"
  ((status == 0)) && ! server_crashed || failed+=("$file")
done
for file in "${failed[@]}"; do echo "Failed: $file"; done
((${#failed[@]} == 0))
