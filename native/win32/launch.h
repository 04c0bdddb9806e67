// Creating a process that is in its job before it runs.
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
  void* pseudoConsole = nullptr;
  DWORD flags = 0;
  os::StartControl* control = nullptr;
};

struct Launched {
  SharedHandle process;
  SharedHandle thread;

  void resume() const { ResumeThread(thread->get()); }
};

// The child is suspended, and inherits no other handle. An empty `command.env` means the caller's.
os::Result<Launched> launch(const os::Command& command, const LaunchOptions& options);

// The descriptors that this process was started with, as `launch` passes them on.
std::vector<HANDLE> inheritedStdio();

}  // namespace procguard::win32
