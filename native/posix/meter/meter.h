// What a tree uses, and whether that is over its caps.
#pragma once

#include <optional>
#include <vector>

#include "common/members.h"
#include "os/tree_policy.h"
#include "os/tree_report.h"
#include "posix/meter/peak_pacing.h"
#include "posix/meter/unseen_peak.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

// It owns no timer: call check() at nextCheck().
//
// A process that has not run has neither forked nor allocated. So a check asks each member's CPU
// clock, which costs next to nothing, and reads more only about those that ran. Each figure errs
// on the low side, since a tree is killed for it.
class Meter {
 public:
  // It gives those who count, with the zombies among them where those are known.
  using List = std::function<os::Result<Rows>()>;

  Meter(List list, os::Caps caps, bool watchesPeak);

  // Looks at the live members.
  os::Usage read(const ExitedUsage& exited);
  // Looks at nothing, for a tree that is empty.
  os::Usage total(const ExitedUsage& exited) const;
  std::optional<os::Excess> check(const ExitedUsage& exited);
  // Empty if there is nothing to watch.
  std::optional<Clock::time_point> nextCheck() const;

 private:
  void listMembers();
  void updateAccounts(const ExitedUsage& exited);
  bool updateAccount(Account& account);
  std::optional<os::Excess> checkMemory();
  uint64_t measure();
  void followPeak(const ExitedUsage& exited);
  Milliseconds pauseForCaps() const;

  const List list_;
  const os::Caps caps_;
  const bool isWatching_;
  // Parents first, so that a child which is reaped between two reads is not counted in both.
  Accounts accounts_;
  // From a listing until the next update, which reads them after their parents.
  std::vector<os::ProcessRef> zombies_;
  bool mayHaveForked_ = true;
  Activity activity_;

  CpuTime cpu_{0};
  CpuTime cpuOfExited_{0};
  // The memory last measured, plus all that it can have grown by since.
  uint64_t memoryCeiling_ = 0;
  uint64_t peakMemory_ = 0;
  UnseenPeak unseenPeak_;

  // Only with no cap.
  PeakPacing pacing_;
  Clock::time_point nextCheck_;
  // What is costly is followed by a rest in proportion.
  Clock::time_point nextListing_;
  Clock::time_point nextMeasureForCap_;
  Clock::time_point nextMeasureForPeak_;
};

}  // namespace procguard::posix
