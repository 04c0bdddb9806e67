#include "os/reaper.h"

namespace procguard::os {

// Every tree is a job that the kernel ends with the host, so there is nothing to hook.

void armReaper(bool) {}

void endUnkeptTrees() {}

void rearmReaper(int) {}

}  // namespace procguard::os
