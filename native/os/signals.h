// The signals that shared code names. Node gives the first four these numbers on Windows too.
#pragma once

#include <csignal>
#include <cstdint>

namespace procguard::os {

inline constexpr int kHangUp = 1;
inline constexpr int kInterrupt = 2;
inline constexpr int kKill = 9;
inline constexpr int kTerminate = 15;

#ifdef SIGCONT
inline constexpr int kContinue = SIGCONT;
#else
// Nothing is ever suspended there, and signal 0 does nothing.
inline constexpr int kContinue = 0;
#endif

// In a kernel's mask of the signals 1 to 31.
constexpr bool hasSignal(uint64_t mask, int signal) {
  constexpr int kHighestInMask = 31;
  return signal >= 1 && signal <= kHighestInMask && (mask >> (signal - 1) & 1U) != 0;
}

}  // namespace procguard::os
