#include "posix/tree/tree_life.h"

#include <csignal>

namespace procguard::posix {
namespace {

// No event says that a leftover has become a daemon, so it is looked at for a while.
constexpr Milliseconds kDaemonLookInterval{20};
constexpr Milliseconds kLongestDaemonWatch{1000};

os::TreePolicy withTimeLeft(const TreeTerms& terms) {
  os::TreePolicy policy = terms.policy;
  Milliseconds& total = policy.deadlines.total;
  if (total.count() > 0) total = std::max(timeUntil(terms.requested + total), Milliseconds(1));
  return policy;
}

}  // namespace

TreeLife::TreeLife(Holding& holding, const TreeTerms& terms)
    : holding_(holding),
      leader_(terms.leader),
      policy_(withTimeLeft(terms)),
      sequence_(policy_.spare.any() ? unspared_.emplace(holding.members(), policy_.spare,
                                                        terms.leader.pid, terms.leadersSession)
                                    : holding.members(),
                terms.hasPseudoTerminal ? std::optional(terms.leader) : std::nullopt),
      clock_(policy_, Clock::now()),
      gauge_(unspared_ ? *unspared_ : holding.members(), terms.countUnread),
      meter_(holding.members(), policy_.caps) {}

void TreeLife::stop(os::StopRequest request) {
  if (isOver()) return;
  if (!std::exchange(wasStopped_, true)) {
    holding_.look();
    leaderWasStopped_ = !holding_.leaderStatus();
    outputCut_ = clock_.cutsOutput();
  }
  clock_.cancel();
  // A daemon that its launcher has only just left takes a moment to let go of session and pipes.
  const bool mayBeSettling = unspared_ && !leaderWasStopped_;
  sequence_.request(request, mayBeSettling ? exitedAt_.value_or(Clock::now()) + os::kLinger
                                           : Clock::time_point());
}

void TreeLife::stopPolitely(int signal) {
  stop({signal, policy_.gracePeriod, policy_.stopOrder});
}

void TreeLife::release() {
  released_ = released_ || !sequence_.isStopping();
}

void TreeLife::noteOutput(bool knowsOfExit) {
  if (exitedAt_ && !knowsOfExit) {
    clock_.noteDoubtfulOutput(Clock::now());
  } else {
    clock_.noteOutput(Clock::now() + kOutputNoticeInterval);
  }
  gauge_.noteRead();
}

os::TreeUpdate TreeLife::advance() {
  os::TreeUpdate update;
  holding_.look();
  noticeExit(update);
  // A tree that has ended in time did not time out, however late that is seen.
  if (hasExited() && !wasStopped_) advanceSequence(update);
  if (!isOver()) {
    enforceCaps();
    enforceTime(update);
  }
  if (wasStopped_) advanceSequence(update);
  if (released_ && !endReported_) update.end.emplace();
  endReported_ = endReported_ || update.end;
  if (update.exit || update.end) update.usage = usage();
  return update;
}

std::optional<Milliseconds> TreeLife::nextWake() {
  std::optional<Milliseconds> wake = holding_.nextLook();
  if (isOver()) return wake;
  wake = sooner(wake, sequence_.nextWake());
  if (const auto due = clock_.nextDue()) wake = sooner(wake, timeUntil(*due));
  if (const auto due = meter_.nextCheck(); due && !exceeded_) wake = sooner(wake, timeUntil(*due));
  if (unspared_ && exitedAt_ && Clock::now() < *exitedAt_ + kLongestDaemonWatch) {
    wake = sooner(wake, kDaemonLookInterval);
  }
  return wake;
}

os::Usage TreeLife::usage() {
  const ExitedUsage exited = holding_.exitedUsage();
  return isOver() ? meter_.total(exited) : meter_.read(exited);
}

void TreeLife::noticeExit(os::TreeUpdate& update) {
  if (hasExited()) return;
  update.exit = holding_.leaderStatus();
  if (!update.exit) return;
  update.leaderWasStopped = leaderWasStopped_;
  exitedAt_ = Clock::now();
  clock_.noteLeaderExit(*exitedAt_);
  sequence_.noteLeaderExit(*exitedAt_);
  if (policy_.leftovers == os::Leftovers::Release) release();
}

void TreeLife::enforceTime(os::TreeUpdate& update) {
  const Clock::time_point now = Clock::now();
  const bool isDue = now >= clock_.nextDue().value_or(Clock::time_point::max());
  // What was written before the leader's exit must not count as the output of its leftovers.
  if ((isDue || update.exit) && clock_.wantsOutput() && gauge_.sample(hasExited())) {
    // Not `now`: if this thread was held up since, the sample has seen later output.
    if (update.exit) {
      clock_.noteDoubtfulOutput(Clock::now());
    } else {
      clock_.noteOutput(Clock::now());
    }
  }
  clock_.look(now, clock_.isLingerLookDue(now) ? starvedSinceLastLook(now) : Clock::duration());
  update.timedOut = clock_.expired(now);
  if (!update.timedOut && !clock_.hasLingered(now)) return;
  stopPolitely(update.timedOut ? policy_.deadlines.signal : SIGTERM);
}

Clock::duration TreeLife::starvedSinceLastLook(Clock::time_point now) {
  const auto rows = (unspared_ ? *unspared_ : holding_.members()).list();
  return rows ? starvation_.sample(*rows, now) : Clock::duration();
}

void TreeLife::enforceCaps() {
  if (exceeded_ || Clock::now() < meter_.nextCheck().value_or(Clock::time_point::max())) return;
  exceeded_ = meter_.check(holding_.exitedUsage());
  if (exceeded_) stop({SIGKILL});
}

void TreeLife::advanceSequence(os::TreeUpdate& update) {
  if (isOver()) return;
  if (unspared_ && sequence_.isSignalling()) unspared_->freezeVerdicts();
  update.end = sequence_.advance();
  if (update.end) {
    if (unspared_) update.end->spared = unspared_->spared();
    update.end->exceeded = exceeded_;
    update.end->outputCut = outputCut_;
    holding_.look();
  }
  noticeExit(update);
}

}  // namespace procguard::posix
