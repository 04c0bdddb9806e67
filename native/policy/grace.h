// Rule 7: the clock of a stop.
#pragma once

#include "policy/look.h"

namespace procguard::policy {

// Each request runs a countdown, and the first to end decides. So a later one can only hasten a
// stop.
class Grace {
 public:
  void request(Time now, const os::StopRequest& request);
  // What a survey has shown. It holds from the survey before it, and until the next.
  void observe(Time nextSurvey, bool someoneSaves, bool leaderLives);

  bool mayPause() const { return countdowns_[Default] || countdowns_[AfterLeader]; }
  // No survey can put this off.
  Time exactEnd() const { return countdowns_[Exact] ? countdowns_[Exact]->end : Time::max(); }

  Time lastCall() const { return before(1); }
  Time lastMoment() const { return before(kLastMomentShare); }
  Time end() const;

 private:
  enum Kind : uint8_t { Exact, Default, AfterLeader };
  struct Countdown {
    Time end;
    // From the last call to the end.
    Duration margin;
    Time judgedUntil;
    Duration pauseLeft;
  };

  Time before(int shareOfMargin) const;

  std::array<std::optional<Countdown>, 3> countdowns_;
};

// The longest that a request can take to reach SIGKILL.
Duration longestGraceOf(const os::StopRequest& request);

}  // namespace procguard::policy
