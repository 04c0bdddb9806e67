#include "os/features.h"

#include "darwin/libproc_calls.h"
#include "darwin/token_signal.h"
#include "posix/kernel/input_waits.h"

namespace procguard::os {

Features features() {
  // A sandbox can hide every process but the caller.
  const bool readable = darwin::listPids(PROC_PPID_ONLY, getpid()) && darwin::readHolder(1);
  return {
      .pinnedSignals = darwin::hasTokenSignals(),
      .uniqueIds = true,
      .exitEvents = true,
      .processTable = readable,
      .sparesOnHostDeath = readable,
      .promptDetection = posix::canSeeInputWaits(),
      .pseudoTerminals = true,
      .seesRunnable = readable,
      .seesSaving = readable,
      .seesFilters = readable,
  };
}

}  // namespace procguard::os
