// Signals that the kernel delivers only to one version of a pid, on systems that have them.
#pragma once

#include <cstdint>

#include "os/process.h"

namespace procguard::darwin {

bool hasTokenSignals();

// Returns 0 or an errno: ESRCH if the process has exited, or has run exec. It refuses signal 0.
int signalByToken(os::Pid pid, int32_t pidVersion, int signal);

}  // namespace procguard::darwin
