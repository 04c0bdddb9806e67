// A way of reaching a process group that cannot hit a later group with the same id.
#pragma once

#include "os/process.h"

namespace procguard::posix {

struct GroupTarget {
  // Zero for none.
  os::Pid group = 0;
  // If valid, the group is signalled through it.
  int groupDescriptor = -1;
  // If set, nothing is done unless it still holds its pid and is in the group. If not set, the
  // caller keeps the group's id from being reused.
  os::ProcessRef witness;
};

// Returns 0 or an errno. Refuses groups 0 and 1 and our own. Async-signal-safe.
int signalGroup(const GroupTarget& target, int signal);

}  // namespace procguard::posix
