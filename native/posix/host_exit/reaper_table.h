// What must be killed if the host dies now, in a form that a signal handler can read.
#pragma once

#include <atomic>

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
  // `politeSignal` must outlive it, and is zero once the target's stop has begun.
  ReaperEntry(const ReaperTarget& target, const std::atomic<int>& politeSignal);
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

  // Other threads run on while the host ends, and must start no child then. The calls nest.
  static void beginRefusing();
  static void endRefusing();
  bool isRefused() const;

 private:
  // A handler on this thread would wait for itself.
  BlockedSignals blocked_;
};

// Sends each target the polite signal that it is owed, with no order. Async-signal-safe.
void askEveryTarget();

// Kills every target. While it lasts, no new child starts. Async-signal-safe.
class Sweep {
 public:
  Sweep();
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep();
};

}  // namespace procguard::posix
