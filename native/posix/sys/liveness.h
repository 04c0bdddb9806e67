// How a child has ended.
#pragma once

#include <optional>

#include "common/roster.h"
#include "os/tree.h"

namespace procguard::posix {

// For a child of ours: its status once it has exited. It stays unreaped, so its pid stays its own.
// The status is empty if the kernel reaped it, as it does where SIGCHLD is ignored.
std::optional<os::ExitStatus> peekExit(os::Pid child);

// Waits for a child of ours that has exited or is doing so.
void reap(os::Pid child);

os::ExitStatus toExitStatus(int waitStatus);

}  // namespace procguard::posix
