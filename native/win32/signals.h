// Windows has no signals. These are the numbers that Node gives the other names there.
#pragma once

#include "os/signals.h"

namespace procguard::win32 {

inline constexpr int kSigQuit = 3;
inline constexpr int kSigBreak = 21;
inline constexpr int kSigAbort = 22;

// The exit code of a process that we terminate. libuv uses the same.
inline constexpr unsigned kTerminatedCode = 1;

// Whether a process could handle the signal on POSIX, so that a console event may stand in for it.
inline bool isRequestToEnd(int signal) {
  return signal == os::kHangUp || signal == os::kInterrupt || signal == os::kTerminate ||
         signal == kSigBreak;
}

inline bool isFatal(int signal) {
  return isRequestToEnd(signal) || signal == kSigQuit || signal == os::kKill || signal == kSigAbort;
}

}  // namespace procguard::win32
