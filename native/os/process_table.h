// Reading the machine's processes. Every call is thread-safe, and none starts a process.
#pragma once

#include <string>
#include <vector>

#include "os/process.h"
#include "os/result.h"

namespace procguard::os {

// All fields describe one process, even if the pid changes hands during the call. A zombie is
// returned as one. Fails with kNoSuchProcess only when absence is proven.
Result<ProcessRow> readProcess(Pid pid, Detail detail);

// Leaves out processes that vanish or hide. Any other failure fails the whole listing.
Result<std::vector<ProcessRow>> listProcesses(Detail detail);

// Parents come before their children, zombies are included, and the root is not. A process that
// took over the pid of the root or of a member never brings its children in. Empty if the root is
// gone. Ends however fast the tree forks.
Result<std::vector<ProcessRow>> listDescendants(const ProcessRef& root, Detail detail);

// Names this boot and pid namespace: pids and start markers mean something only within it.
Result<std::string> currentScope();

}  // namespace procguard::os
