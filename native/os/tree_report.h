// What is said of a tree as it runs and when it ends.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "os/event_thread.h"
#include "os/process.h"

namespace procguard::os {

// Both are empty if the status was lost.
struct ExitStatus {
  std::optional<int64_t> code;
  std::optional<int> signal;
};

struct Member {
  ProcessRef process;
  std::string name;
};

// CPU time and the peak include members that have exited. The other two are as of now.
struct Usage {
  double cpuMs = 0;
  uint64_t peakMemoryBytes = 0;
  uint64_t memoryBytes = 0;
  uint64_t processes = 0;
};

enum class Cap : uint8_t { MemoryBytes, Processes, CpuMs };
inline constexpr std::array kCapNames{"memoryBytes", "processes", "cpuMs"};

struct Excess {
  Cap cap = Cap::MemoryBytes;
  uint64_t reached = 0;
};

enum class Deadline : uint8_t { Total, Idle };

struct Expiry {
  Deadline deadline = Deadline::Total;
  // Its length, if Tree::setTimeout gave it. A later call of that may have come too late.
  std::optional<Milliseconds> newTimeout;
};

// Leftovers that were stopped before they had finished.
struct Cut {
  std::vector<Member> members;
  // They are filters, and idle. Otherwise they were at work.
  bool leftInputUnread = false;
};

struct StopReport {
  // Those that a stop was aimed at and that are now gone. Empty if the tree ended by itself.
  std::vector<Member> stopped;
  std::vector<Member> survivors;
  std::vector<Member> spared;
  // They run on, and are still guarded.
  std::vector<Member> kept;
  bool forced = false;
  // Why members may have been missed. Empty if the containment in force held.
  std::string unverified;
  // The cap for which the tree was killed.
  std::optional<Excess> exceeded;
  std::optional<Cut> cut;
};

// Each optional part but `settled` and `usage` is reported at most once, in this order, and in one
// update if they coincide. `exit` comes after `end` if the tree was released or its leader
// survived; for an adopted tree it may never come.
struct TreeUpdate {
  // It has begun a stop.
  std::optional<Expiry> timedOut;
  std::optional<ExitStatus> exit;
  // With `exit`: a stop had begun, for whatever reason, before the leader exited.
  bool leaderWasStopped = false;
  // All but those that are kept have ended.
  std::optional<StopReport> settled;
  // The tree is seen empty, or its survivors are named, or it is released.
  std::optional<StopReport> end;
  // With `exit`, `settled` and `end`, where it is known.
  std::optional<Usage> usage;

  bool isEmpty() const { return !timedOut && !tellsUsage(); }
  bool tellsUsage() const { return exit || settled || end; }
};

}  // namespace procguard::os
