// How a tree ends. Work is waited for, and idleness is not.
//
// After the leader's exit, where leftovers are to be stopped:
//  1. They are, once there has been no work and no output for kQuiet, or for kFilterQuiet if a
//     filter's input has ended.
//  2. They are waited for at most kLongestLinger, or the grace period if one was given.
//  3. If that cuts work or output short, or a stopped filter leaves input unread, that is reported.
// A stop:
//  4. Everybody is continued, and asked at most once. SIGKILL comes when the grace period ends.
//  5. Surviving the signal is the proof of handling it. A member waits while it has a live ancestor
//     that does not ignore the signal. A filter also waits for the end of its input, and then for
//     the quiet of rule 1. All waiting ends at the last call.
//  6. A shell holds its children for at most kShellHold. A waiting member whose handler has gone
//     has had its signal.
//  7. A given grace period is exact. The default runs on a clock that pauses: while a member is
//     saving, and, for kill(), while a leader lives that is no shell and does not ignore the
//     signal.
//
// Nothing in this folder makes a system call or reads a clock. common/life_driver.h does both.
#pragma once

#include "policy/deadlines.h"
#include "policy/stop.h"

namespace procguard::policy {

class Life {
 public:
  Life(Terms terms, Time now);

  // Call it whenever something may have changed, at the step's `wake`, and at once with the answer
  // to its query. A tree that is seen empty has ended, and needs no more calls.
  Step advance(Time now, const Look& look);

  const Terms& terms() const { return terms_; }
  // The polite signal of the stop, or of the one that the policy would begin.
  int signal() const { return stop_ ? stop_->signal() : terms_.policy.stop.signal; }
  // Whether a look's news of output matters now.
  bool watchesOutput() const { return deadlines_.any() || lingerEnd_ || stop_; }

  bool isStopping() const { return stop_ || !orders_.empty(); }
  bool isSignalling() const { return stop_ && stop_->isSignalling(); }
  bool isForced() const { return stop_ && stop_->isForced(); }
  // A stop began before the leader had exited.
  bool hasStoppedLeader() const { return hasStoppedLeader_; }
  const std::optional<os::Cut>& cut() const { return cut_; }

 private:
  void noteExit(Time now);
  void live(Time now, const Look& look, Step& step);
  void beginStop(Time now);
  void noteCutFilters(Time now, const Step& step);

  const Terms terms_;
  Census census_;
  Stall stall_;
  Deadlines deadlines_;
  std::optional<os::Expiry> timedOut_;
  std::vector<os::StopRequest> orders_;

  std::optional<Time> exitedAt_;
  std::optional<Time> lingerEnd_;
  int lingerLooks_ = 0;
  std::optional<os::Cut> cut_;

  std::optional<Stop> stop_;
  bool hasStoppedLeader_ = false;
};

}  // namespace procguard::policy
