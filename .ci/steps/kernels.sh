#!/usr/bin/env bash
# Runs test/kernels/checks.sh on other kernels, one machine at a time, with no network:
#   x64     Debian 11's Linux 5.10, under qemu
#   arm64   Debian 12's Linux 6.1, under qemu
#   gvisor  Debian's runsc
# Name the machines as arguments or in PROCGUARD_MACHINES; the default is all.
# PROCGUARD_MACHINE_TESTS names the test files to run, and PROCGUARD_MACHINE_SECONDS limits each machine.
# shellcheck disable=SC2317 # Each machine is a function that is called by its name.
source "$(dirname "$0")/../common.sh"

images=$PROCGUARD_CACHE/kernels
checks=/procguard/test/kernels/checks.sh
userland=(bash busybox coreutils dash grep procps sed util-linux)
limit=${PROCGUARD_MACHINE_SECONDS:-3600}
read -ra files <<<"${PROCGUARD_MACHINE_TESTS:-}"

# Sets $apt to an apt-get that knows one suite and architecture, and downloads into $archives.
use_suite() {
  local work=$scratch/$1-$2 mirror
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  archives=$work/archives
  mkdir -p "$work"/{lists,archives}/partial
  touch "$work/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$work/sources.list"
  apt=(
    -qq -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User=root
    -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
  )
  apt-get "${apt[@]}" update
}

# fetch_kernel SUITE ARCHITECTURE: without its modules, which an initramfs does not need.
fetch_kernel() {
  local image=$images/$2.kernel package
  [[ -f $image ]] && return
  use_suite "$1" "$2"
  package=$(apt-cache "${apt[@]}" depends "linux-image-cloud-$2" | grep -om1 'linux-image-[0-9].*')
  (cd "$archives" && apt-get "${apt[@]}" download "$package")
  dpkg-deb --fsys-tarfile "$archives/$package"*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$image.new"
  mv "$image.new" "$image"
}

# fetch_root SUITE ARCHITECTURE PACKAGES...: unpacked with their dependencies, and not configured.
fetch_root() {
  local root=$images/$2.root package directory
  [[ -d $root ]] && return
  use_suite "$1" "$2"
  apt-get "${apt[@]}" install -y --download-only --no-install-recommends "${userland[@]}" "${@:3}"
  rm -rf "$root.new"
  mkdir -p "$root.new"/{dev,etc,proc,tmp}
  for directory in bin lib lib64 sbin; do
    mkdir -p "$root.new/usr/$directory"
    ln -s "usr/$directory" "$root.new/$directory"
  done
  for package in "$archives"/*.deb; do
    dpkg-deb --fsys-tarfile "$package" |
      tar -x --keep-directory-symlink -C "$root.new" --exclude=./usr/share/{doc,info,locale,man}
  done
  echo 'root:x:0:0::/tmp:/bin/sh' >"$root.new/etc/passwd"
  mv "$root.new" "$root"
}

# assemble ARCHITECTURE TARGET TRIPLE: makes $root of the cached one and this checkout.
assemble() {
  root=$scratch/root
  rm -rf "$root"
  cp -a "$images/$1.root" "$root"
  [[ -e $root/usr/bin/node ]] || cp "$(command -v node)" "$root/usr/bin/node"
  mkdir "$root/procguard"
  local dependencies
  mapfile -t dependencies < <(node --print "
    Object.keys(require('./package.json').dependencies).map((name) => 'node_modules/' + name).join('\n')")
  cp -rL --parents package.json dist "prebuilds/$2" test "${dependencies[@]}" "$root/procguard"
  # The machine has no compiler, so the gauntlet must find its program already built.
  local program
  program=$root/procguard/$(node -e "
    import('./test/gauntlet/program.mjs').then((it) => console.log(path.relative('.', it.shapeProgram())))")
  mkdir -p "$(dirname "$program")"
  "$PROCGUARD_CACHE/zig/bin/zig" cc -target "$3" -O2 -s -static -D_GNU_SOURCE -o "$program" test/gauntlet/program/*.c
}

# boot ARCHITECTURE CONSOLE QEMU...
# The machine's clock counts instructions, so its tests see a 1 GHz core however slow qemu is.
# Without address randomization, qemu can reuse the code that it has translated.
boot() {
  (cd "$root" && find . | cpio --quiet --create --format=newc) >"$scratch/initramfs"
  timeout --foreground --signal=KILL "$limit" "${@:3}" -accel tcg -icount shift=0,sleep=off -m 3G \
    -nic none -display none -monitor none -serial stdio -no-reboot \
    -kernel "$images/$1.kernel" -initrd "$scratch/initramfs" \
    -append "console=$2 loglevel=1 panic=-1 norandmaps mitigations=off rdinit=$checks -- boot ${files[*]}"
}

machine_x64() {
  fetch_kernel bullseye amd64
  fetch_root bullseye amd64 libstdc++6
  assemble amd64 linux-x64 x86_64-linux-musl
  boot amd64 ttyS0 qemu-system-x86_64 -cpu Nehalem
}

# Debian 12's Node is too old, so the programs are Debian 13's.
machine_arm64() {
  fetch_kernel bookworm arm64
  fetch_root trixie arm64 nodejs
  assemble arm64 linux-arm64 aarch64-linux-musl
  boot arm64 ttyAMA0 qemu-system-aarch64 -machine virt -cpu cortex-a72
}

# The sandbox outlives a runsc that is killed, but not the PID namespace that both are in.
machine_gvisor() {
  fetch_root bullseye amd64 libstdc++6
  assemble amd64 linux-x64 x86_64-linux-musl
  env -i PATH="$PATH" TMPDIR="$scratch" timeout --foreground --signal=KILL "$limit" \
    unshare --pid --fork --mount-proc --kill-child \
    runsc --root="$scratch/runsc" --network=none --platform=ptrace --ignore-cgroups \
    'do' --root="$root" --cwd=/ "$checks" gvisor "${files[@]}"
}

read -ra machines <<<"${*:-${PROCGUARD_MACHINES:-x64 arm64 gvisor}}"
for machine in "${machines[@]}"; do
  declare -F "machine_$machine" >/dev/null || { echo "No machine $machine: x64, arm64 or gvisor." >&2 && exit 2; }
done
make_scratch
need_prebuilds linux-x64 linux-arm64
need_debian cpio debian-archive-keyring qemu-system-arm qemu-system-x86 runsc
mkdir -p "$images"

failed=0
for machine in "${machines[@]}"; do
  began=$SECONDS
  # No exit status leaves a machine, so the verdict is a line of its output.
  "machine_$machine" </dev/null 2>&1 | tee "$scratch/log" &
  wait $! || true
  verdict=passed
  grep -q '^All checks passed' "$scratch/log" || verdict=FAILED failed=1
  echo "$machine: $verdict after $((SECONDS - began)) s"
done
exit "$failed"
