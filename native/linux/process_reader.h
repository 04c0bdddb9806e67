// Turns /proc into rows.
#pragma once

#include <vector>

#include "linux/start_clock.h"
#include "os/process.h"
#include "os/result.h"

namespace procguard::procfs {

struct Process {
  os::ProcessRow row;
  bool singleThreaded = false;
};

class ProcessReader {
 public:
  // Fails if /proc cannot be trusted.
  static os::Result<ProcessReader> open();

  // As os::readProcess. A process that hides is denied, not gone.
  os::Result<Process> read(os::Pid pid, os::Detail detail) const;

  // As read, but the start marker can never be that of a later process. Without a unique id, that
  // means seeing the process alive after the tick in which it was born, which is not waited for if
  // that is later than `bornBy`.
  os::Result<Process> readUnambiguous(os::Pid pid, os::Detail detail,
                                      uint64_t bornBy = UINT64_MAX) const;

  // Appends the row, unless the process has vanished or hides.
  os::Status readInto(std::vector<os::ProcessRow>& rows, os::Pid pid, os::Detail detail) const;

  // Every process, on the calling thread.
  os::Result<std::vector<os::ProcessRow>> readAll(os::Detail detail) const;

  const StartClock& clock() const { return clock_; }

 private:
  explicit ProcessReader(StartClock clock) : clock_(clock) {}
  os::Result<Process> readOnce(os::Pid pid, os::Detail detail) const;

  StartClock clock_;
};

os::Result<std::vector<os::Pid>> listPids();

}  // namespace procguard::procfs
