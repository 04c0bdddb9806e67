// `timeout` and `idleTimeout`.
#pragma once

#include "policy/look.h"
#include "policy/silence.h"

namespace procguard::policy {

// Measures the time in which the command is blocked on output because the host is absent.
class Stall {
 public:
  explicit Stall(Time now) : lookedAt_(now) {}

  // Returns how much of that there has been since the last look.
  Duration measure(Time now, const Look& look);
  bool isStalled() const { return isStalled_; }

 private:
  Time lookedAt_;
  bool isStalled_ = false;
};

class Deadlines {
 public:
  Deadlines(const os::Deadlines& given, Time now);

  bool any() const { return totalDue_ || idle_; }
  // `stalled` does not count toward them.
  std::optional<os::Expiry> advance(Time now, const Look& look, Duration stalled);
  Time nextLook(Time now, bool isStalled) const;

 private:
  void startTotal(Time now);
  Ms total() const { return newTimeout_.value_or(given_.total); }

  const os::Deadlines given_;
  std::optional<Ms> newTimeout_;
  std::optional<Time> totalDue_;
  std::optional<Silence> idle_;
};

}  // namespace procguard::policy
