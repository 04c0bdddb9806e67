// close_range, which came with Linux 5.9, and which old headers lack.
#pragma once

#include <unistd.h>

namespace procguard::posix {

inline constexpr unsigned kLastDescriptor = ~0U;
// The calling thread first gets a descriptor table of its own.
inline constexpr unsigned kUnshareTable = 1U << 1;

inline bool closeRange(unsigned first, unsigned last, unsigned flags = 0) {
  // The same on every architecture.
  constexpr long kCloseRangeCall = 436;
  return syscall(kCloseRangeCall, first, last, flags) == 0;
}

}  // namespace procguard::posix
