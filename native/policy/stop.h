// A stop, from its first request until the tree is empty.
#pragma once

#include "policy/grace.h"
#include "policy/turns.h"

namespace procguard::policy {

class Stop {
 public:
  // While a member is settling, nobody is signalled before `notBefore`, as far as the grace period
  // allows.
  Stop(const Terms& terms, const os::StopRequest& request, Time now, Time notBefore);

  void hasten(Time now, const os::StopRequest& request) { grace_.request(now, request); }
  void advance(Time now, const Look& look, Census& census, Step& step);

  int signal() const { return signal_; }
  // Something has been sent, or is about to be.
  bool isSignalling() const { return phase_ > Phase::Settling; }
  bool isForced() const { return phase_ >= Phase::Killing; }

 private:
  enum class Phase : uint8_t { Settling, Asking, Killing, Besieging };

  void ask(Time now, const Look& look, Census& census, Step& step);
  bool inquire(Time now, const Look& look, Step& step);
  Time nextMilestone() const;
  void observe(const Census& census);
  void kill(Time now, const Look& look, Step& step);
  Duration nextPause(Duration longest);

  const int signal_;
  const Duration patience_;
  const Time notBefore_;
  Phase phase_ = Phase::Settling;
  Grace grace_;

  Turns turns_;
  bool isPastLastCall_ = false;
  Time nextListing_;
  Time nextRecheck_;

  // Both count from the look after a sweep: the time that sending took was not theirs to disappear
  // in.
  bool hasJustSwept_ = false;
  Time nextSweep_;
  std::optional<Time> forcedAt_;
  Duration pause_{};
};

}  // namespace procguard::policy
