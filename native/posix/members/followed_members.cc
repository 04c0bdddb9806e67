#include "posix/members/followed_members.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "os/process_table.h"
#include "posix/members/freeze.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

uint64_t earliestStartOf(const std::vector<os::ProcessRef>& processes) {
  uint64_t earliest = UINT64_MAX;
  for (const os::ProcessRef& process : processes) {
    if (!isHidden(process)) earliest = std::min(earliest, process.start.startTime);
  }
  return earliest;
}

}  // namespace

FollowedMembers::FollowedMembers(const std::vector<os::ProcessRef>& seeds, Rules rules)
    : kinship_(std::move(rules), earliestStartOf(seeds)) {
  for (const os::ProcessRef& seed : seeds) {
    if (!isHidden(seed)) known_.enrol({.pid = seed.pid, .start = seed.start});
  }
}

os::Status FollowedMembers::refresh() {
  blindSpot_.clear();
  if (rules().group) return refreshGroup();
  if (!rules().followSessions) return refreshByWalking();
  auto survey = kinship_.survey();
  if (!survey) {
    static_cast<void>(refreshByWalking());
    blindSpot_ = kUnreadableTable;
    return survey.error();
  }
  verifyKnown();
  blindSpot_ = kinship_.enrolRelatives(std::move(*survey), known_);
  // A leader that could not be read gives nothing to start from.
  if (rules().pinnedLeader && known_.find(*rules().pinnedLeader) == nullptr)
    blindSpot_ = kUnreadableTable;
  return os::Done{};
}

os::Status FollowedMembers::refreshByWalking() {
  verifyKnown();
  std::vector<os::ProcessRef> roots;
  for (const os::ProcessRow& row : known_.rows()) {
    if (known_.find(row.ppid) == nullptr) roots.push_back(row.ref());
  }
  for (const os::ProcessRef& root : roots) {
    auto rows = os::listDescendants(root, os::Detail::Marker);
    if (!rows) {
      blindSpot_ = kUnreadableTable;
      return rows.error();
    }
    for (os::ProcessRow& row : *rows) {
      if (!isOutsideGroup(row)) known_.enrol(std::move(row));
    }
  }
  return os::Done{};
}

std::vector<os::ProcessRef> FollowedMembers::known() const {
  std::vector<os::ProcessRef> members;
  for (const os::ProcessRow& row : known_.rows()) {
    if (row.state != os::ProcessState::Zombie) members.push_back(row.ref());
  }
  return members;
}

bool FollowedMembers::isEmpty() {
  const auto members = known();
  if (!std::all_of(members.begin(), members.end(), hasExited)) return false;
  // A member may have forked and exited while the table was read. Its child shows the next time.
  for (int pass = 0; pass < 2; ++pass) {
    static_cast<void>(refresh());
    if (!known().empty()) return false;
  }
  return !mayHaveUnseenMembers();
}

os::Result<Rows> FollowedMembers::list() {
  const os::Status status = refresh();
  if (!status) return status.error();
  return withoutZombies(known_.rows());
}

Rows FollowedMembers::signalAll(Signals signals) {
  if (*signals.begin() == SIGKILL) freezeAndWalk(*this);
  static_cast<void>(refresh());
  const std::optional<os::Pid> leader = leaderToAimAtBlindly();
  Rows addressed = std::move(*withoutZombies(known_.rows()));
  for (const os::ProcessRow& row : addressed) {
    if (!leader || (row.pid != leader && row.pgid != leader)) signalEach({row}, signals);
  }
  if (!leader) return addressed;
  for (const int signal : signals) {
    if (getpgid(*leader) != *leader) kill(*leader, signal);
    kill(-*leader, signal);
    killedBlindly_ = killedBlindly_ || signal == SIGKILL;
  }
  return addressed;
}

Rows FollowedMembers::killSome() {
  const Roster before = known_;
  Rows addressed = signalAll({SIGKILL});
  std::erase_if(addressed, [&](const auto& row) { return before.contains(row.ref()); });
  return addressed;
}

os::Status FollowedMembers::refreshGroup() {
  const auto table = listGroupAndInit(*rules().group);
  verifyKnown();
  if (!table) {
    blindSpot_ = kUnreadableTable;
    return table.error();
  }
  const bool vouched = std::ranges::any_of(known_.rows(), [](const os::ProcessRow& row) {
    return row.state != os::ProcessState::Unknown;
  });
  for (const os::ProcessRow& row : *table) {
    if (isOutsideGroup(row) || row.state == os::ProcessState::Zombie) continue;
    if (!vouched) {
      blindSpot_ = "the group's id may have been reused, so the processes in it were left alone";
    } else if (known_.find(row.pid) == nullptr && row.pid != getpid()) {
      known_.enrolIfThere(row.ref());
    }
  }
  return os::Done{};
}

void FollowedMembers::verifyKnown() {
  known_.verify();
  known_.strikeIf([this](const os::ProcessRow& row) {
    return row.state != os::ProcessState::Unknown && isOutsideGroup(row);
  });
}

bool FollowedMembers::isOutsideGroup(const os::ProcessRow& row) const {
  return rules().group && row.pgid != rules().group;
}

// An unreaped leader keeps its pid, and the id of any group that it made, from being reused. So
// both can be signalled with no table at all.
std::optional<os::Pid> FollowedMembers::leaderToAimAtBlindly() const {
  return blindSpot_ == kUnreadableTable ? rules().pinnedLeader : std::nullopt;
}

// Linux counts the dead leader as a member of its group, so there only SIGKILL settles the
// question.
bool FollowedMembers::mayHaveUnseenMembers() const {
  const std::optional<os::Pid> leader = leaderToAimAtBlindly();
  return leader && (!peekExit(*leader) || (!killedBlindly_ && kill(-*leader, 0) == 0));
}

}  // namespace procguard::posix
