// Compiled in, because a keeper has no environment to read options from and no stderr to report to.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)

#define COMMON_OPTIONS "log_path='" PROCGUARD_REPORTS "/report':log_exe_name=1"

// The leak checker traces its own process at exit, and cannot see pointers that V8's heap holds.
extern "C" const char* __asan_default_options() {
  return COMMON_OPTIONS ":detect_leaks=0:verify_asan_link_order=0:detect_stack_use_after_return=1";
}

extern "C" const char* __ubsan_default_options() {
  return COMMON_OPTIONS ":print_stacktrace=1";
}

// Node is not instrumented, so its calls to memcpy and free would look unsynchronized.
extern "C" const char* __tsan_default_options() {
  return COMMON_OPTIONS ":ignore_interceptors_accesses=1:atexit_sleep_ms=0:report_thread_leaks=0";
}

#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)
