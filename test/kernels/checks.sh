#!/bin/bash
# The first process of a machine that .ci/steps/kernels.sh starts. Its arguments are boot or gvisor,
# and any test files that are to run in place of all.
export PATH=/usr/bin:/usr/sbin HOME=/tmp TMPDIR=/tmp NO_COLOR=1 PROCGUARD_TESTS=full
machine=$1
shift
if [[ $machine == boot ]]; then
  busybox mount -t proc proc /proc
  busybox mount -t devtmpfs dev /dev
  mkdir /dev/pts
  busybox mount -t devpts pts /dev/pts
  ln -s /proc/self/fd /dev/fd
  busybox ip link set lo up
fi
cd /procguard || exit
echo "$(uname -srm), Node $(node --version)"

failed=0
check() {
  local began=$SECONDS
  "$@" </dev/null 2>&1 | cat
  ((PIPESTATUS[0] == 0)) || failed=1
  echo "-- $((SECONDS - began)) s: $*"
}
check node "$(node --print 'require("./package.json").bin.procguard')" doctor
(($#)) || set -- test/gauntlet/slice.mjs test/portable/*.portable.mjs
for file; do
  [[ $file == */windows-* ]] || check node --test-reporter=spec "$file"
done
((failed)) || echo 'All checks passed'
# The console is still sending.
sleep 1
[[ $machine != boot ]] || busybox poweroff -f
