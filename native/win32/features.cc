#include "os/features.h"

namespace procguard::os {

Features features() {
  return {.pinnedSignals = true, .exitEvents = true, .processTable = true, .completeTrees = true};
}

}  // namespace procguard::os
