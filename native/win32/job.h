// Job objects, whose members end when the last handle closes.
#pragma once

#include <vector>

#include "os/process.h"
#include "os/result.h"
#include "win32/handle.h"

namespace procguard::win32 {

// One for a tree that we started, and one more for each member that was found outside.
using Jobs = std::vector<SharedHandle>;

os::Result<SharedHandle> createJob();
// Lets the members outlive the handle.
void disarm(const Jobs& jobs);
// No process can leave a job. This disarms it, and lets whatever they start from now on leave.
void dissolve(const Jobs& jobs);
// Returns before the members are gone.
void terminate(const Jobs& jobs);
bool contains(const Jobs& jobs, HANDLE process);

struct PinnedProcess {
  using Key = std::pair<os::Pid, uint64_t>;

  os::ProcessRef process;
  std::string name;
  // Both are empty if the process refuses access.
  std::wstring image;
  SharedHandle handle;
  // As of the listing that it came from.
  bool hasOwnConsole = false;

  Key key() const { return {process.pid, process.start.startTime}; }
  bool isRunning() const { return handle && !isSignaled(handle->get()); }
  // By the record of its creator, which holds after the creator's exit because that is pinned.
  bool isChildOf(const PinnedProcess& parent) const;
};
using PinnedProcesses = std::vector<PinnedProcess>;

PinnedProcess pin(SharedHandle process);

// Empty only if the jobs have been seen to hold no running process, other than the conhost.exe
// that Windows adds to serve their consoles.
os::Result<PinnedProcesses> liveMembers(const Jobs& jobs);

}  // namespace procguard::win32
