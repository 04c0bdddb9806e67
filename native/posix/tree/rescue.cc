#include "posix/tree/rescue.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

constexpr const char* kKeeperLost =
    "the keeper was killed; descendants that only it could trace may remain";
constexpr Milliseconds kLongestGroupWait{2000};

std::vector<os::ProcessRef> seedsOf(const Leads& leads) {
  std::vector<os::ProcessRef> seeds{leads.leader};
  for (const os::Member& member : leads.leftovers) seeds.push_back(member.process);
  return seeds;
}

}  // namespace

// The keeper's death has hung up the foreground, so the leader may be gone, and lead to nobody.
void Leads::addMembersOfSession() {
  const auto table = withoutZombies(os::listProcesses(os::Detail::Marker));
  // Only the keeper's zombie proves the id still the tree's. If SIGCHLD is ignored, there is none.
  const auto status = peekExit(session);
  if (!table || !status || !(status->code || status->signal)) return;
  for (const os::ProcessRow& row : *table) {
    if (row.sid == session) leftovers.push_back({row.ref(), row.name});
  }
}

// Nothing would end the tree with the host any more, so it ends now.
Rescue::Rescue(const Leads& leads, Backstop backstop)
    : leader_(leads.leader.pid),
      awaitsGroupUntil_(backstop ? Clock::now() + kLongestGroupWait : Clock::time_point()),
      backstop_(std::move(backstop)),
      members_(seedsOf(leads),
               {.followSessions = true, .sharedSession = getsid(0), .mark = leads.mark}),
      unspared_(members_, leads.spare, leads.leader, leads.session) {
  driver_.stop({SIGKILL});
}

os::TreeUpdate Rescue::advance() {
  os::TreeUpdate news;
  driver_.advance(news);
  if (news.end) heldBack_ = std::move(news.end);
  // It fires only after the first round, which needs the group alive to find its descendants.
  backstop_ = Backstop();
  if (!heldBack_ || awaitsGroup()) return {};
  os::TreeUpdate update{.end = std::exchange(heldBack_, std::nullopt)};
  update.end->unverified = kKeeperLost;
  const auto isLeader = [this](const os::Member& one) { return one.process.pid == leader_; };
  const std::vector<os::Member>& survivors = update.end->survivors;
  if (std::none_of(survivors.begin(), survivors.end(), isLeader)) update.exit = {.signal = SIGKILL};
  return update;
}

std::optional<Milliseconds> Rescue::nextWake() {
  return heldBack_ ? backoff_.next(policy::kLongestPoll) : driver_.nextWake();
}

// The backstop also kills those of the group that no lead points to. By now the group's id may be
// a stranger's, so they are only waited for, and not for long.
bool Rescue::awaitsGroup() const {
  if (Clock::now() >= awaitsGroupUntil_) return false;
  const auto rows = listGroupAndInit(leader_);
  return rows && std::any_of(rows->begin(), rows->end(), [this](const os::ProcessRow& row) {
           return row.pgid == leader_ && row.state != os::ProcessState::Zombie;
         });
}

}  // namespace procguard::posix
