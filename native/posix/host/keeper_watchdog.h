// Sees to it that a keeper which somebody has suspended, or traces, does not hold up its tree.
#pragma once

#include "policy/overdue.h"
#include "posix/wire/keeper_link.h"

namespace procguard::posix {

// It owns no timer: call check() at nextCheck().
class KeeperWatchdog {
 public:
  explicit KeeperWatchdog(const os::TreePolicy& policy);

  // A stop has begun. False if SIGKILL was already due by then.
  bool expectKill(const os::StopRequest& request);
  bool expectsKill() const { return overdue_.has_value(); }
  void setTimeout(Milliseconds timeout);
  void noteLeaderExit();
  // Only those that are kept are left.
  void noteSettled();
  bool isLingering() const { return isLingering_; }
  const os::Deadlines& deadlines() const { return deadlines_; }

  void check(KeeperLink& keeper);
  // Empty while the keeper has nothing to do by itself.
  std::optional<Milliseconds> nextCheck() const;
  // A keeper that was late finds those dead that we killed for it, and cannot name them.
  void addOwnKills(os::StopReport& report);

 private:
  void endDeadlines();

  os::Deadlines deadlines_;
  Clock::time_point totalCountsFrom_ = Clock::now();
  bool deadlinesHaveEnded_ = false;
  const bool hasCaps_;
  const bool stopsLeftovers_;
  bool isLingering_ = false;
  std::optional<policy::Overdue> overdue_;
  Roster killed_{true};
};

// Its members as far as they can be seen without its help.
os::Result<Rows> descendantsOf(const KeeperLink& keeper);

}  // namespace procguard::posix
