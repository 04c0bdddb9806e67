// What a process is doing, as far as that decides how its tree ends.
#pragma once

#include <chrono>

#include "os/process.h"

namespace procguard::os {

struct InputPipe {
  // The same for all who read it.
  uint64_t id = 0;
  // It has no writer left.
  bool hasEnded = false;
  uint64_t unread = 0;
};

// What the platform cannot tell is false, or zero.
struct ProcessFacts {
  // It is gone, exiting, or sure to. Nothing else is then read.
  bool isDying = false;
  // Its disposition of the polite signal. One that waits in sigwait shows neither.
  bool ignores = false;
  bool handles = false;
  // It handles SIGWINCH, as an interactive shell does and a script does not.
  bool followsResizes = false;
  // Its stdin, if that is a pipe. At a glance, only the id is read.
  std::optional<InputPipe> input;

  // A glance may leave out the rest. The first two are of any thread, and the others include the
  // children that it has reaped.
  bool isRunnable = false;
  bool waitsForDisk = false;
  std::chrono::nanoseconds cpu{0};
  uint64_t storedBytes = 0;
  // For output that nobody captures. The count rises when it may have written to stdout or stderr.
  uint64_t printedBytes = 0;
  bool waitsToPrint = false;
};

struct FactQuery {
  int politeSignal = 0;
  bool isGlance = false;
  bool wantsPrinted = false;
};

// By the start marker, so the facts are never those of a later owner of the pid.
ProcessFacts readFacts(const ProcessRef& process, const FactQuery& query);

}  // namespace procguard::os
