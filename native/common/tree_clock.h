// When a tree's deadlines expire and its leftovers have lingered enough. It has no timer and reads
// no clock, so that every holder of a tree, on every platform, goes by the same rules.
#pragma once

#include <optional>

#include "common/silence.h"
#include "os/tree_policy.h"
#include "os/tree_report.h"

namespace procguard {

class TreeClock {
 public:
  using Time = Silence::Time;

  // `policy.deadlines.total` is what is left of it at `now`, when the command has just started.
  TreeClock(const os::TreePolicy& policy, Time now);

  // A command that waits for the host to read counts as writing.
  void noteOutput(Time when);
  // It may be the leader's last or a leftover's. It ends a silence, but is not reported as cut.
  void noteDoubtfulOutput(Time now);
  // Counts from nextDue() on, when the caller has noted all output that it can know of. `starved`
  // is how long a leftover has waited for a processor since the last look that counted.
  void look(Time now, Silence::Duration starved = {});
  // The host's event loop is turning. While it owes input and does not say so, nobody is idle.
  void attend(bool owesInput, Time now);
  void noteLeaderExit(Time now);
  // A stop has begun, or the tree was released: nothing expires any more.
  void cancel();

  // Whether noteOutput matters now.
  bool wantsOutput() const { return idle_ || linger_; }
  bool isLingerLookDue(Time now) const { return linger_ && now >= linger_->silence.nextLook(); }
  std::optional<os::Deadline> expired(Time now) const;
  bool hasLingered(Time now) const;
  // Whether a stop would now catch leftovers that have written since the leader's exit.
  bool cutsOutput() const;
  // When to look next.
  std::optional<Time> nextDue() const;

 private:
  struct Linger {
    Silence silence;
    // Output up to this time may be the leader's own.
    Time leadersUntil;
    Time end;
  };

  void forgiveAbsentHost(Time now);

  const os::Deadlines deadlines_;
  std::optional<Time> totalDue_;
  std::optional<Silence> idle_;
  std::optional<Time> lastAttended_;
  std::optional<os::Milliseconds> longestLinger_;
  std::optional<Linger> linger_;
};

}  // namespace procguard
