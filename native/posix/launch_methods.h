// The parts of a launch that each OS does in its own way.
#pragma once

#include <optional>

#include "posix/launch.h"

namespace procguard::posix {

// Whether a child may run an ExecPlan in its parent's memory.
bool hasUsableVfork();

// Where there is no such vfork: a launch that does not copy the caller's memory. If it cannot do
// all that is asked, or fails, there is no child, and an ExecPlan does the work or finds the error.
std::optional<os::Pid> launchWithoutFork(const os::Command& command, const Launch& how);

// execve, in a child. Returns the errno.
int replaceImage(const char* path, char* const* argv, char* const* env, bool disclaim);

}  // namespace procguard::posix
