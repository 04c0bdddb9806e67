// What is decided about a tree when it starts. Whoever holds the tree enforces it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/event_thread.h"
#include "os/signals.h"

namespace procguard::os {

// What becomes of descendants that outlive the leader. Stop lets them linger first. KeepDaemons is
// Stop, but for the daemons of a leader that exits with 0 by itself.
enum class Leftovers : uint8_t { Stop, Keep, Release, KeepDaemons };

inline bool keepsSome(Leftovers leftovers) {
  return leftovers == Leftovers::Keep || leftovers == Leftovers::KeepDaemons;
}

inline bool areStopped(Leftovers leftovers) {
  return leftovers == Leftovers::Stop || leftovers == Leftovers::KeepDaemons;
}

// With ParentsFirst, a member that survives SIGTERM gets the chance to stop its own descendants.
enum class StopOrder : uint8_t { ParentsFirst, Together };

// Who is let go, with their descendants, when the tree ends. Never the leader.
struct Spare {
  // Those of policy/shared_programs.h.
  bool shared = true;
  // Those in another session than the leader's, with no pipe, socket or terminal as 0, 1 or 2.
  bool daemons = false;
  // Base names of executables.
  std::vector<std::string> programs;
  // The command is a launcher.
  bool everyone = false;
  // Each holds a lasting job or a daemon of its own.
  bool stewards = false;

  // Whether a member may be spared whatever its listed name.
  bool isWider() const { return daemons || !programs.empty() || everyone; }
};

// On the whole tree. Zero is none.
struct Caps {
  uint64_t memoryBytes = 0;
  uint64_t processes = 0;
  uint64_t cpuMs = 0;

  bool any() const { return memoryBytes != 0 || processes != 0 || cpuMs != 0; }
};

// Zero is none. `total` counts from the start, and `idle` from that or the last output.
struct Deadlines {
  Milliseconds total{0};
  Milliseconds idle{0};
  // `total` counts from the call of startTree, and a start that stalls is given up at it.
  bool coversStart = true;
  // Otherwise they hold for as long as any member runs.
  bool endWithLeader = false;
  // The input comes from the host's event loop, which must then call Tree::attend.
  bool fedByHost = false;

  Milliseconds totalOfStart() const { return coversStart ? total : Milliseconds(0); }
};

struct StopRequest {
  // The polite one.
  int signal = kTerminate;
  // Exact if given. The default runs on a clock that pauses.
  std::optional<Milliseconds> gracePeriod;
  StopOrder order = StopOrder::ParentsFirst;
  // It stands for Node's kill(), which has no deadline.
  bool awaitsLeader = false;
  // It stands for a terminal's hang-up: members that ignore SIGHUP are kept.
  bool keepsNohup = false;
};

struct TreePolicy {
  // For leftovers, for deadlines, and when the host ends.
  StopRequest stop;
  Leftovers leftovers = Leftovers::Keep;
  // How long leftovers are waited for, in place of what follows from the grace period.
  std::optional<Milliseconds> longestLinger;
  Spare spare;
  Caps caps;
  Deadlines deadlines;
  // Memory is followed for its peak, even with no cap.
  bool watchesPeak = false;
};

}  // namespace procguard::os
