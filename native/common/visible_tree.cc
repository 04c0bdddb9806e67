#include "common/visible_tree.h"

#include <algorithm>

#include "os/features.h"
#include "os/process_handle.h"
#include "os/process_table.h"

namespace procguard::os {
namespace {

constexpr Milliseconds kShortestRest{25};
constexpr int kRestPerRefresh = 10;

}  // namespace

policy::Terms termsOf(const Targets& targets) {
  policy::Terms terms;
  for (const Member& seed : targets.seeds) terms.leaders.push_back(seed.process);
  return terms;
}

VisibleTree::VisibleTree(const Targets& targets) : withDescendants_(targets.withDescendants) {
  for (const ProcessRef& process : targets.excluded) excluded_[process.pid] = process.start;
  for (const Member& seed : targets.seeds) {
    excluded_.erase(seed.process.pid);
    admit({.pid = seed.process.pid, .name = seed.name, .start = seed.process.start});
  }
  members_ = roster_.rows();
}

void VisibleTree::refresh() {
  const auto began = std::chrono::steady_clock::now();
  const auto parents = parentsOfStrangers();
  // Parents come first, so a walk spares most members a read of their own.
  std::unordered_set<Pid> read;
  for (const ProcessRow& member : parentsFirst(*withoutZombies(roster_.rows()))) {
    if (read.contains(member.pid) || !roster_.isAlive(member.pid)) continue;
    const bool mayLead = withDescendants_ && (!parents || parents->contains(member.pid));
    if (mayLead && !isHidden(member.ref())) walkFrom(member.ref(), read);
  }
  members_ = parentsFirst(*withoutZombies(roster_.rows()));
  const auto now = std::chrono::steady_clock::now();
  nextRefresh_ =
      now + std::max<decltype(now - began)>(kShortestRest, kRestPerRefresh * (now - began));
}

void VisibleTree::refreshIfDue() {
  if (withDescendants_ && std::chrono::steady_clock::now() >= nextRefresh_) refresh();
}

bool VisibleTree::takeIn(const ProcessRow& orphan) {
  return !isExcluded(orphan) && orphan.state != ProcessState::Zombie && admit(orphan);
}

void VisibleTree::signal(const Rows& members, int signal, bool kills) {
  for (const ProcessRow& member : members) {
    const Status sent = signalProcess(member.ref(), signal);
    failures_.erase(member.pid);
    if (!sent) failures_[member.pid] = sent.error();
    if (sent && kills) killed_.insert(member.pid);
    forced_ = forced_ || (sent && kills);
  }
}

bool VisibleTree::refuses(const ProcessRow& member) const {
  const auto failure = failures_.find(member.pid);
  return failure != failures_.end() && isRefusal(failure->second);
}

StopReport VisibleTree::report() {
  StopReport result{.forced = forced_, .unverified = doubt_};
  roster_.firstAlive([&](const ProcessRow& row) {
    result.survivors.push_back({row.ref(), row.name});
    return false;
  });
  result.stopped = roster_.seenExcept(result.survivors);
  return result;
}

Broadcast VisibleTree::broadcast() const {
  const auto missed = std::ranges::find_if(
      failures_, [](const auto& failure) { return failure.second.code != kNoSuchProcess; });
  return {missed == failures_.end() ? std::nullopt : std::optional(missed->second), doubt_,
          unreadable_};
}

void VisibleTree::walkFrom(const ProcessRef& root, std::unordered_set<Pid>& read) {
  auto rows = listDescendants(root, Detail::Marker);
  if (!rows) {
    unreadable_ = rows.error();
    doubt_ = "Cannot read the descendants of process " + std::to_string(root.pid);
    return;
  }
  std::unordered_set<Pid> leftAlone;
  for (ProcessRow& row : *rows) {
    if (isExcluded(row) || leftAlone.contains(row.ppid)) {
      leftAlone.insert(row.pid);
    } else if (row.state != ProcessState::Zombie) {
      read.insert(row.pid);
      admit(std::move(row));
    }
  }
}

// Where each walk reads the whole table, one read of it shows which members are worth a walk.
// Nothing means all of them.
std::optional<std::unordered_set<Pid>> VisibleTree::parentsOfStrangers() const {
  if (!withDescendants_ || members_.size() < 2 || features().childLists) return std::nullopt;
  const auto table = listProcesses(Detail::Basic);
  if (!table) return std::nullopt;
  std::unordered_set<Pid> parents;
  for (const ProcessRow& row : *table) {
    if (!roster_.contains(row.ref()) && row.state != ProcessState::Zombie) parents.insert(row.ppid);
  }
  // One walk from further up serves several.
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
    if (parents.contains(member->pid)) parents.insert(member->ppid);
  }
  return parents;
}

bool VisibleTree::isExcluded(const ProcessRow& row) const {
  const auto found = excluded_.find(row.pid);
  return found != excluded_.end() && sameStart(found->second, row.start);
}

// What was known of an earlier owner of the pid does not hold for a new one.
bool VisibleTree::admit(ProcessRow row) {
  const Pid pid = row.pid;
  if (!roster_.enrol(std::move(row))) return false;
  failures_.erase(pid);
  killed_.erase(pid);
  return true;
}

}  // namespace procguard::os
