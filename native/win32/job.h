// Job objects, whose members end when the last handle closes.
#pragma once

#include <vector>

#include "os/process.h"
#include "os/result.h"
#include "win32/handle.h"

namespace procguard::win32 {

// One for a tree that we started. An adopted tree may need several.
using Jobs = std::vector<SharedHandle>;

os::Result<SharedHandle> createJob();
// Lets the members outlive the handle.
void disarm(const Jobs& jobs);
// Returns before the members are gone.
void terminate(const Jobs& jobs);
bool contains(const Jobs& jobs, HANDLE process);

struct PinnedProcess {
  os::ProcessRef process;
  std::string name;
  // Null if the process refuses access.
  SharedHandle handle;
};

// Empty only if the jobs have been seen to hold no running process, other than the conhost.exe
// that Windows adds to serve their consoles.
os::Result<std::vector<PinnedProcess>> liveMembers(const Jobs& jobs);

}  // namespace procguard::win32
