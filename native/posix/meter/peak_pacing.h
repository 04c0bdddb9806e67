// When to look at a tree that is watched only for its peak. Nobody has asked for that, so it takes
// about a third of a percent of a core, by resting in proportion to what each look has cost.
#pragma once

#include <optional>

#include "posix/kernel/process_usage.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

// What one check has found, and spent on reading the members that it knows.
struct Activity {
  bool hasRun = false;
  uint64_t mostGrowth = 0;
  CpuTime costOfUpdates{0};
};

class PeakPacing {
 public:
  static constexpr Milliseconds kShortestPause{50};
  static constexpr int kRestPerListing = 1000;

  // Asked at each check. Walking pages gets the time that the rest has left over.
  bool allowsMeasure(bool mayHaveRisen, bool isRising);
  // Ever longer while nobody runs.
  Milliseconds pauseAfter(const Activity& activity, CpuTime costOfCheck);

 private:
  Milliseconds pause_ = kShortestPause;
  Clock::time_point restedAt_ = Clock::now();
  std::optional<Clock::time_point> mayHaveRisenSince_;
};

}  // namespace procguard::posix
