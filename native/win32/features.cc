#include "os/features.h"

#include "win32/pseudo_console.h"

namespace procguard::os {

// Closing a job ends all of its members, so nobody is spared when the host is killed.
Features features() {
  return {.pinnedSignals = true,
          .exitEvents = true,
          .processTable = true,
          .completeTrees = true,
          .kernelBackstop = true,
          .pseudoTerminals = win32::hasPseudoConsoles(),
          .seesSaving = true,
          .seesPrinting = true};
}

}  // namespace procguard::os
