// What the shared POSIX code needs to know about processes, beyond the contracts in os/.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "os/process.h"
#include "os/result.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

// The caller's own children, zombies included, oldest first where that is known.
os::Result<std::vector<os::Pid>> listOwnChildren();

// Becomes readable when the process exits. Fails with kNoSuchProcess if it is gone or the pid has
// changed hands, and with another error where the OS has no such event.
os::Result<Descriptor> openExitDescriptor(const os::ProcessRef& process);

// Reaches the process's group for as long as that has members, and never a later group with the
// same id. Fails unless Features::pinnedGroups.
os::Result<Descriptor> openGroupDescriptor(const os::ProcessRef& leader);

// Everything below is async-signal-safe: no allocation, no lock.
namespace signal_safe {

// Returns 0 or an errno.
int signalGroupDescriptor(int descriptor, int signal);

// True only if the pid provably still belongs to this process, which may be a zombie.
bool stillHoldsPid(const os::ProcessRef& process);

// Whether it is on a processor or waits for one. False if that cannot be read.
bool isRunning(os::Pid pid);

// Fills `children` with up to `capacity` children of `parent`, and returns how many.
size_t readChildren(os::Pid parent, os::Pid* children, size_t capacity);

}  // namespace signal_safe

}  // namespace procguard::posix
