// Holding on to one process, so that a signal cannot reach a later owner of its pid.
#pragma once

#include <memory>

#include "os/process.h"
#include "os/result.h"

namespace procguard::os {

// Open first, verify with read() second, signal third. Where the OS cannot pin a process, each
// signal re-checks the start marker seen at open() immediately before it is sent.
class ProcessHandle {
 public:
  // Refuses pids below 1.
  static Result<std::unique_ptr<ProcessHandle>> open(Pid pid);

  virtual ~ProcessHandle() = default;

  // Describes the pinned process, or fails with kNoSuchProcess.
  virtual Result<ProcessRow> read(Detail detail) const = 0;
  // The kernel's id of the pinned process, if that can be had without a read. Otherwise zero.
  virtual uint64_t uniqueId() const { return 0; }
  // Signal numbers are those of Node's `os.constants.signals`.
  virtual Status signal(int signal) const = 0;
  // Signals the group that the process leads. Refuses groups 0 and 1 and the caller's own.
  virtual Status signalGroup(int signal) const = 0;
};

// Both pin the process and check its start marker. They fail with kNoSuchProcess if the pid changed
// hands.
Result<std::unique_ptr<ProcessHandle>> openVerified(const ProcessRef& process);
Status signalProcess(const ProcessRef& process, int signal);

}  // namespace procguard::os
