#include "posix/tree/tree_life.h"

#include "posix/kernel/terminal_quirks.h"

namespace procguard::posix {
namespace {

policy::Terms toPolicyTerms(const TreeTerms& given) {
  policy::Terms terms{given.policy, {given.leader}, given.leadersInput, given.hasPseudoTerminal};
  Milliseconds& total = terms.policy.deadlines.total;
  if (total.count() > 0) total = std::max(timeUntil(given.requested + total), Milliseconds(1));
  return terms;
}

}  // namespace

TreeLife::TreeLife(Holding& holding, const TreeTerms& terms)
    : holding_(holding),
      unspared_(holding.members(), terms.policy.spare, terms.leader, terms.leadersSession),
      driver_(unspared_, toPolicyTerms(terms),
              terms.forEachOutput ? LifeDriver::SampleOutput(OutputGauge(terms.forEachOutput))
                                  : nullptr),
      meter_([this] { return unspared_.listForMeter(); }, terms.policy.caps,
             terms.policy.watchesPeak),
      terminal_(terms.hasPseudoTerminal ? terms.forEachOutput : nullptr) {}

void TreeLife::stop(const os::StopRequest& request) {
  if (!isOver()) driver_.stop(request);
}

os::TreeUpdate TreeLife::advance() {
  os::TreeUpdate update;
  holding_.look();
  noticeExit(update);
  if (!isOver()) driver_.advance(update);
  if (!isOver() && exceedsCaps()) {
    driver_.stop({os::kKill});
    driver_.advance(update);
  }
  if (terminal_ && (wasStopped() || isOver())) std::exchange(terminal_, nullptr)(restartOutput);
  if (update.end) update.end->exceeded = exceeded_;
  if (update.settled || update.end) holding_.look();
  noticeExit(update);
  if (isReleased() && !endReported_) update.end.emplace();
  endReported_ = endReported_ || update.end;
  if (update.tellsUsage()) update.usage = usage();
  return update;
}

std::optional<Milliseconds> TreeLife::nextWake() {
  std::optional<Milliseconds> wake = holding_.nextLook();
  if (isOver()) return wake;
  if (const auto due = meter_.nextCheck(); due && !exceeded_) wake = sooner(wake, timeUntil(*due));
  return sooner(wake, driver_.nextWake());
}

os::Usage TreeLife::usage() {
  const ExitedUsage exited = holding_.exitedUsage();
  return isOver() ? meter_.total(exited) : meter_.read(exited);
}

void TreeLife::noticeExit(os::TreeUpdate& update) {
  if (hasExited_) return;
  update.exit = holding_.leaderStatus();
  if (!update.exit) return;
  hasExited_ = true;
  update.leaderWasStopped = driver_.hasStoppedLeader();
  driver_.noteLeaderExit(*update.exit);
  if (driver_.policy().leftovers == os::Leftovers::Release) release();
}

bool TreeLife::exceedsCaps() {
  if (exceeded_ || Clock::now() < meter_.nextCheck().value_or(Clock::time_point::max()))
    return false;
  exceeded_ = meter_.check(holding_.exitedUsage());
  return exceeded_.has_value();
}

}  // namespace procguard::posix
