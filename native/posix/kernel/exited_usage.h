// What the kernel has accounted to children of ours that have exited, and to those that they
// reaped.
#pragma once

#include "os/process.h"

namespace procguard::posix {

struct ExitedUsage {
  double cpuMs = 0;
  // Of the largest single process. On Linux it includes the files that were mapped.
  uint64_t peakResidentBytes = 0;
  // As in ProcessUsage.
  uint64_t faultedBytes = 0;
};

ExitedUsage usageOfReapedChildren();

// Nothing if the child is alive. It stays unreaped.
ExitedUsage usageOfZombie(os::Pid child);

}  // namespace procguard::posix
