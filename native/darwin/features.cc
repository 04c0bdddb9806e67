#include "os/features.h"

#include "darwin/libproc_calls.h"
#include "darwin/token_signal.h"

namespace procguard::os {

Features features() {
  // A sandbox can hide every process but the caller.
  const bool readable = darwin::listPids(PROC_PPID_ONLY, getpid()) && darwin::readHolder(1);
  return {
      .pinnedSignals = darwin::hasTokenSignals(),
      .uniqueIds = true,
      .exitEvents = true,
      .processTable = readable,
  };
}

}  // namespace procguard::os
