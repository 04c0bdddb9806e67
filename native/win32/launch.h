// Creating a process that is in its job from the first instant.
#pragma once

#include <vector>

#include "os/result.h"
#include "os/tree.h"
#include "win32/handle.h"

namespace procguard::win32 {

struct LaunchOptions {
  HANDLE job = nullptr;
  // The child's descriptors in order; null leaves one closed.
  std::vector<HANDLE> stdio;
  // Already inheritable. The child finds them under the same values.
  std::vector<HANDLE> alsoInherit;
  DWORD flags = 0;
};

struct Launched {
  SharedHandle process;
  SharedHandle thread;
};

// The child inherits no other handle. An empty `command.env` means the caller's.
os::Result<Launched> launch(const os::Command& command, const LaunchOptions& options);

// The descriptors that this process was started with, as `launch` passes them on.
std::vector<HANDLE> inheritedStdio();

}  // namespace procguard::win32
