// The life of a tree, from its start to its end: the same in a keeper and in the host.
#pragma once

#include <csignal>

#include "common/tree_clock.h"
#include "posix/tree/holding.h"
#include "posix/tree/output_gauge.h"
#include "posix/tree/starvation_gauge.h"
#include "posix/tree/stop_sequence.h"
#include "posix/tree/unspared_members.h"

namespace procguard::posix {

// The host tells of output no more often than this, so each word of it counts for as long.
inline constexpr Milliseconds kOutputNoticeInterval{20};

struct TreeTerms {
  os::TreePolicy policy;
  // From when the total deadline counts.
  Clock::time_point requested;
  os::ProcessRef leader;
  os::Pid leadersSession = 0;
  bool hasPseudoTerminal = false;
  OutputGauge::CountUnread countUnread;
};

// It owns no timer: call advance() after each order, whenever something may have changed, and at
// nextWake(). Once it is over, it no longer touches the members.
class TreeLife {
 public:
  TreeLife(Holding& holding, const TreeTerms& terms);

  void stop(os::StopRequest request);
  // With the policy's grace period and order.
  void stopPolitely(int signal);
  // Ignored once a stop has begun.
  void release();
  // The leader was sent this apart from any stop.
  void noteLeaderSignal(int signal) {
    if (signal == SIGTERM) sequence_.noteTerminated(leader_);
  }
  // Until the host has heard of the leader's exit, what it reads may be the leader's own.
  void noteOutput(bool knowsOfExit);
  void attend(bool owesInput) { clock_.attend(owesInput, Clock::now()); }

  // Returns what has happened since the last call.
  os::TreeUpdate advance();
  std::optional<Milliseconds> nextWake();

  os::Usage usage();

  bool hasExited() const { return exitedAt_.has_value(); }
  bool wasStopped() const { return wasStopped_; }
  bool isReleased() const { return released_; }
  // Released or seen empty. Survivors are reported earlier, and killing goes on until this holds.
  bool isOver() const { return released_ || sequence_.isOver(); }

 private:
  void noticeExit(os::TreeUpdate& update);
  void enforceTime(os::TreeUpdate& update);
  Clock::duration starvedSinceLastLook(Clock::time_point now);
  void enforceCaps();
  void advanceSequence(os::TreeUpdate& update);

  Holding& holding_;
  const os::ProcessRef leader_;
  const os::TreePolicy policy_;
  std::optional<UnsparedMembers> unspared_;
  StopSequence sequence_;
  TreeClock clock_;
  OutputGauge gauge_;
  StarvationGauge starvation_;
  Meter meter_;

  std::optional<Clock::time_point> exitedAt_;
  bool wasStopped_ = false;
  bool leaderWasStopped_ = false;
  bool released_ = false;
  bool endReported_ = false;
  bool outputCut_ = false;
  std::optional<os::Excess> exceeded_;
};

}  // namespace procguard::posix
