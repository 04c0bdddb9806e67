// What must be killed if the host dies now, in a form that a signal handler can read.
#pragma once

#include "os/process.h"
#include "posix/members/group_target.h"
#include "posix/sys/blocked_signals.h"

namespace procguard::posix {

// With no group, the witness is killed with its visible descendants.
using ReaperTarget = GroupTarget;

struct ReaperSlot;

// Registered for its lifetime. Once it is destroyed, no handler is using its target.
class ReaperEntry {
 public:
  ReaperEntry(const ReaperTarget& target, int politeSignal);
  ReaperEntry(const ReaperEntry&) = delete;
  ReaperEntry& operator=(const ReaperEntry&) = delete;
  ~ReaperEntry();

 private:
  ReaperSlot& slot_;
};

// Spans the time from before a child exists until its entry does. A sweep waits for it.
class PendingEntry {
 public:
  PendingEntry();
  PendingEntry(const PendingEntry&) = delete;
  PendingEntry& operator=(const PendingEntry&) = delete;
  ~PendingEntry();

  // Other threads run on for a while after the last sweep, and must start no child then.
  static void refuseFromNowOn();
  bool isRefused() const;

 private:
  // A handler on this thread would wait for itself.
  BlockedSignals blocked_;
};

// Sends each target its polite signal, with no order. Async-signal-safe.
void askEveryTarget();

// Kills every target. While it lasts, no new child starts. Async-signal-safe.
class Sweep {
 public:
  Sweep();
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep();

  static bool isUnderWay();
};

}  // namespace procguard::posix
