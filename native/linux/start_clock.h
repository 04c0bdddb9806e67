// Start times. StartMarker::startTime counts clock ticks since boot from 1, as seen from outside
// any time namespace. Everything here is async-signal-safe.
#pragma once

#include <cstdint>

#include "os/result.h"

namespace procguard::procfs {

// USER_HZ is 100 on every architecture that Node runs on.
inline constexpr uint64_t kMillisecondsPerTick = 10;

class StartClock {
 public:
  static os::Result<StartClock> get();

  uint64_t toStartTime(uint64_t reportedTicks) const;
  // The start time of a process that is born now.
  uint64_t now() const;
  double toEpochMs(uint64_t startTime) const;
  // Returns once no process can be born with this start time any more: within one tick.
  void sleepPast(uint64_t startTime) const;

 private:
  explicit StartClock(uint64_t offsetNs) : offsetNs_(offsetNs) {}
  uint64_t sinceBootNs() const;

  uint64_t offsetNs_;
};

}  // namespace procguard::procfs
