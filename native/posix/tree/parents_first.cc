#include "posix/tree/parents_first.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "posix/kernel/process_queries.h"
#include "posix/tree/program.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kShellShield{100};
// Listing a huge tree must leave most of the time to others, and more when nobody waits for a turn.
constexpr int kRestWhileWaiting = 2;
constexpr int kRestOtherwise = 10;
// A large tree is stopped without a look at each of its leaves.
constexpr size_t kMostLeavesInspected = 32;

}  // namespace

ParentsFirst::ParentsFirst(Members& members, const std::optional<os::ProcessRef>& signalled,
                           std::optional<Clock::time_point> leaderExitedAt)
    : members_(members), leaderExitedAt_(leaderExitedAt), now_(Clock::now()) {
  if (signalled) notes_.emplace(MemberKey(*signalled), Note{now_, now_});
}

bool ParentsFirst::advance() {
  if (hasBegun_) now_ = Clock::now();
  if (now_ < nextListing_) return true;
  auto rows = members_.list();
  if (!rows) return hasBegun_;
  rows_ = parentsFirst(std::move(*rows));
  const Rows due = chooseDue();
  const Clock::duration cost = Clock::now() - now_;

  // A stopped process runs no handler until it is continued, and its parent may need it.
  // That comes second, or it might stop again before the signal is there.
  if (std::exchange(hasBegun_, true)) {
    members_.signalSome(due, {SIGTERM, SIGCONT});
  } else if (due.size() == rows_.size() && !hasSeenHandler()) {
    // This may reach one that was born since the listing, who then gets a second.
    members_.signalListed(rows_, {SIGTERM, SIGCONT});
  } else {
    members_.signalSome(due, {SIGTERM});
    members_.signalListed(rows_, {SIGCONT});
  }
  const bool somebodyWaits = std::any_of(rows_.begin(), rows_.end(),
                                         [&](const auto& row) { return !noteOf(row).signalledAt; });
  nextListing_ = Clock::now() + cost * (somebodyWaits ? kRestWhileWaiting : kRestOtherwise);
  return true;
}

Rows ParentsFirst::finish() {
  if (auto rows = members_.list()) rows_ = std::move(*rows);
  Rows due;
  Rows passedOver;
  for (const os::ProcessRow& row : rows_) {
    if (!hasHadIt(row)) due.push_back(row);
    if (noteOf(row).wasPassedOver) passedOver.push_back(row);
  }
  members_.signalSome(due, {SIGTERM, SIGCONT});
  return passedOver;
}

ParentsFirst::Note& ParentsFirst::noteOf(const os::ProcessRow& row) {
  return notes_.try_emplace(MemberKey(row.ref()), Note{now_}).first->second;
}

const ParentsFirst::Note& ParentsFirst::inspect(const os::ProcessRow& row) {
  Note& note = noteOf(row);
  // One that waits for its turn may yet install a handler.
  const bool isSettled = note.inspectedAt && (note.signalledAt || note.inspectedAt == now_);
  if (note.handles || isSettled) return note;
  note.inspectedAt = now_;
  note.handles = handlesSignal(row.pid, SIGTERM).value_or(false);
  if (!note.handles) return note;
  // One that has not run since its fork still has its parent's handler, and may be about to drop
  // it.
  if (row.state == os::ProcessState::Sleeping || row.cpuMs > 0) note.handlingProgram = row.name;
  note.isShell = isShell(row);
  note.pipes = readPipeEnds(row.pid);
  return note;
}

bool ParentsFirst::hasSeenHandler() const {
  return std::ranges::any_of(notes_, [](const auto& entry) { return entry.second.handles; });
}

bool ParentsFirst::hasSeenFilter() const {
  return std::ranges::any_of(notes_,
                             [](const auto& entry) { return entry.second.unfed.has_value(); });
}

bool ParentsFirst::shields(const os::ProcessRow& parent, Clock::time_point childSeen) {
  const Note& note = inspect(parent);
  if (!note.handles || !note.isShell) return note.handles;
  const Clock::time_point asked = note.signalledAt.value_or(now_);
  // A shell that waits for a processor has not had its moment, and what it starts after its signal
  // is the trap's own work.
  return now_ < asked + kShellShield || parent.state == os::ProcessState::Running ||
         childSeen > asked;
}

// A handler that has gone, with no exec to explain it, was spent on a SIGTERM that somebody passed
// on. Ours would be the second, and would kill.
bool ParentsFirst::hasHadIt(const os::ProcessRow& row) {
  Note& note = noteOf(row);
  if (note.signalledAt) return true;
  note.wasPassedOver = note.handlingProgram == row.name && handlesSignal(row.pid, SIGTERM) == false;
  return note.wasPassedOver;
}

bool ParentsFirst::isStillFed(const os::ProcessRow& row, Pipelines& pipelines,
                              Clock::duration starved) {
  std::optional<Silence>& unfed = noteOf(row).unfed;
  if (pipelines.feed(row)) {
    unfed.emplace(os::kLinger, now_);
  } else if (unfed) {
    unfed->look(now_, starved);
  } else if (leaderExitedAt_) {
    // A leader that was gone before the stop began cannot be inspected, so any pipe may be its own.
    const auto left = std::chrono::ceil<Milliseconds>(*leaderExitedAt_ + os::kLinger - now_);
    if (left.count() > 0 && readPipeEnds(row.pid).input) unfed.emplace(left, now_);
  }
  return unfed && !unfed->hasLasted();
}

Rows ParentsFirst::chooseDue() {
  Pipelines pipelines(rows_);
  std::map<os::Pid, const os::ProcessRow*> byPid;
  std::set<os::Pid> parents;
  for (const os::ProcessRow& row : rows_) {
    byPid[row.pid] = &row;
    parents.insert(row.ppid);
  }
  for (const os::ProcessRow& row : rows_) {
    if (rows_.size() <= kMostLeavesInspected || parents.contains(row.pid)) {
      pipelines.addWriter(row.pid, inspect(row).pipes);
    }
  }

  const auto starved = hasSeenFilter() ? starvation_.sample(rows_, now_) : Clock::duration();
  std::set<os::Pid> shielded;
  Rows due;
  for (const os::ProcessRow& row : rows_) {
    Note& note = noteOf(row);
    if (note.signalledAt) continue;
    const bool isFed = isStillFed(row, pipelines, starved);
    const bool byParent = byPid.contains(row.ppid) && (shielded.contains(row.ppid) ||
                                                       shields(*byPid[row.ppid], note.firstSeen));
    if (isFed || byParent) {
      inspect(row);
      shielded.insert(row.pid);
    } else {
      if (!hasHadIt(row)) due.push_back(row);
      note.signalledAt = now_;
    }
  }
  return due;
}

}  // namespace procguard::posix
