#include "posix/host/keeper_watchdog.h"

#include <csignal>

#include "os/process_handle.h"
#include "os/process_table.h"
#include "policy/grace.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kWakeInterval{100};
constexpr Milliseconds kLongWakeInterval{1000};

}  // namespace

KeeperWatchdog::KeeperWatchdog(const os::TreePolicy& policy)
    : deadlines_(policy.deadlines),
      hasCaps_(policy.caps.any()),
      stopsLeftovers_(os::areStopped(policy.leftovers)) {}

// Only the keeper knows whether its clock is paused, so it is late only after the longest pause.
bool KeeperWatchdog::expectKill(const os::StopRequest& request) {
  const Clock::time_point due = Clock::now() + policy::longestGraceOf(request);
  if (overdue_ && overdue_->due() <= due) return false;
  overdue_.emplace(due);
  return true;
}

void KeeperWatchdog::setTimeout(Milliseconds timeout) {
  if (deadlinesHaveEnded_) return;
  deadlines_.total = timeout;
  totalCountsFrom_ = Clock::now();
}

void KeeperWatchdog::noteLeaderExit() {
  isLingering_ = stopsLeftovers_;
  if (deadlines_.endWithLeader) endDeadlines();
}

void KeeperWatchdog::noteSettled() {
  isLingering_ = false;
  endDeadlines();
}

void KeeperWatchdog::endDeadlines() {
  deadlines_ = {};
  deadlinesHaveEnded_ = true;
}

void KeeperWatchdog::check(KeeperLink& keeper) {
  keeper.socket.flush();
  keeper.wake();
  using Verdict = policy::Overdue::Verdict;
  const Verdict verdict = overdue_ ? overdue_->look(Clock::now()) : Verdict::Wait;
  if (verdict == Verdict::Replace) kill(keeper.pid, SIGKILL);
  if (verdict != Verdict::KillForIt) return;
  const auto members = descendantsOf(keeper);
  Verdicts verdicts({keeper.leads.spare, keeper.leads.leader.pid, keeper.leads.session});
  for (const os::ProcessRow& member : verdicts.sift(members ? *members : Rows())) {
    if (os::signalProcess(member.ref(), SIGKILL)) killed_.enrol(member);
  }
}

std::optional<Milliseconds> KeeperWatchdog::nextCheck() const {
  if (overdue_) return policy::Overdue::kStride;
  std::optional<Milliseconds> pause;
  if (hasCaps_ || isLingering_) pause = kLongWakeInterval;
  if (deadlines_.idle.count() > 0) pause = sooner(pause, deadlines_.idle + kWakeInterval);
  if (deadlines_.total.count() > 0) {
    pause = sooner(pause, timeUntil(totalCountsFrom_ + deadlines_.total) + kWakeInterval);
  }
  return pause;
}

void KeeperWatchdog::addOwnKills(os::StopReport& report) {
  if (killed_.countSeen() == 0) return;
  report.forced = true;
  std::vector<os::Member> named = report.stopped;
  named.insert(named.end(), report.survivors.begin(), report.survivors.end());
  for (os::Member& member : std::exchange(killed_, Roster()).seenExcept(named)) {
    report.stopped.push_back(std::move(member));
  }
}

os::Result<Rows> descendantsOf(const KeeperLink& keeper) {
  const auto row = os::readProcess(keeper.pid, os::Detail::Marker);
  if (!row) return row.error();
  return withoutZombies(os::listDescendants(row->ref(), os::Detail::Marker));
}

}  // namespace procguard::posix
