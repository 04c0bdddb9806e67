#include "os/features.h"

#include <sys/prctl.h>

#include "linux/child_lists.h"
#include "linux/pidfd.h"
#include "posix/kernel/backstop.h"
#include "posix/kernel/input_waits.h"

namespace procguard::os {

Features features() {
  Features found;
  if (const auto self = pidfd::open(getpid()); self && *self) {
    found.pinnedSignals = true;
    found.exitEvents = true;
    found.pinnedGroups = pidfd::canSignalGroup(*self);
    found.uniqueIds = pidfd::uniqueId(*self) != 0;
  }
  found.processTable = static_cast<bool>(procfs::checkMount());
  found.childLists = found.processTable && procfs::hasChildLists();
  int isSubreaper = 0;
  found.completeTrees =
      !isDisabled("subreaper") && prctl(PR_GET_CHILD_SUBREAPER, &isSubreaper, 0, 0, 0) == 0;
  found.kernelBackstop = posix::Backstop::works();
  found.sparesOnHostDeath = found.processTable;
  found.promptDetection = posix::canSeeInputWaits();
  found.pseudoTerminals = true;
  found.seesRunnable = found.seesFilters = found.processTable;
  found.seesSaving = found.seesPrinting =
      !isDisabled("io-file") && procfs::openFile("/proc/self/io");
  return found;
}

}  // namespace procguard::os
