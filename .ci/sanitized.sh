# shellcheck shell=bash
# Sourced by the steps that run tests under a sanitizer.

# test_sanitized address|thread VITEST-ARGUMENTS...
# Fails if a test does, or if any process wrote a report, whether or not a test noticed.
test_sanitized() {
  local kind=$1 status=0 built runtime
  shift
  need_build
  need_debian clang cmake libclang-rt-14-dev llvm-14 ninja-build patchelf
  make_scratch
  # Some tests give up root.
  chmod 755 "$scratch"
  mkdir "$scratch/bin"
  mkdir --mode=1777 "$scratch/reports"

  built=$(PROCGUARD_CACHE=$PWD/build with_ccache node scripts/build-sanitized.mjs "$kind" "$scratch/reports")
  cp -r "$built" "$scratch/binaries"

  # A copy of Node that links the runtime. LD_PRELOAD would reach every command that the tests
  # start, and miss each Node that gets an environment of its own.
  runtime=$(clang++ "-print-file-name=libclang_rt.asan-$(uname -m).so")
  # Clang 14's shared runtime for threads crashes at load. GCC's has the same interface.
  [[ $kind == thread ]] && runtime=$(g++ -print-file-name=libtsan.so)
  patchelf --output "$scratch/bin/node" --add-needed "$runtime" "$(command -v node)"
  patchelf --add-needed "$scratch/binaries/libsanitizer-options.so" "$scratch/bin/node"
  chmod 755 "$scratch/bin/node"

  PROCGUARD_BINARIES=$scratch/binaries PATH=$scratch/bin:$PATH \
    full_tests --testTimeout=300000 "$@" || status=$?

  # Where a test takes /proc away, the runtime complains of that in these words.
  local reports noise='reading executable name failed|ASan is ignoring requested|^False positive|^For details see'
  mapfile -t reports < <(grep -rlvE "$noise" "$scratch/reports")
  ((${#reports[@]})) || return "$status"
  tail --verbose --lines=+1 "${reports[@]:0:10}"
  echo "${#reports[@]} processes wrote a sanitizer report."
  return 1
}
