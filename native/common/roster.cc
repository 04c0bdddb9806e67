#include "common/roster.h"

#include <unordered_map>

namespace procguard {
namespace {

constexpr size_t kMostGone = 100000;

bool isOrMayBe(const os::ProcessRef& one, const os::ProcessRef& other) {
  return isHidden(one) || isHidden(other) || os::sameStart(one.start, other.start);
}

}  // namespace

os::Result<os::ProcessRow> readAgain(const os::ProcessRef& process, os::Detail detail) {
  auto row = os::readProcess(process.pid, detail);
  if (row && !os::sameStart(process.start, row->start)) {
    return os::Error{os::kNoSuchProcess, "readProcess"};
  }
  return row;
}

bool hasExited(const os::ProcessRef& process) {
  const auto row = readAgain(process);
  return row ? row->state == os::ProcessState::Zombie : row.error().code == os::kNoSuchProcess;
}

bool Roster::enrol(os::ProcessRow row) {
  const auto known = entries_.find(row.pid);
  if (known != entries_.end() && isOrMayBe(known->second.row.ref(), row.ref())) {
    Entry& entry = known->second;
    if (entry.firstName.empty()) entry.firstName = row.name;
    if (isHidden(row.ref())) return false;
    if (row.start.uniqueId == 0) row.start.uniqueId = entry.row.start.uniqueId;
    entry.row = std::move(row);
    return false;
  }
  if (known != entries_.end()) retire(known);
  Entry& entry = entries_[row.pid];
  entry.firstName = row.name;
  entry.row = std::move(row);
  return true;
}

bool Roster::enrolIfThere(const os::ProcessRef& process) {
  auto row = readAgain(process);
  return row && enrol(std::move(*row));
}

void Roster::strikeIf(const Test& test) {
  std::erase_if(entries_, [&](const auto& entry) { return test(entry.second.row); });
}

bool Roster::isAlive(os::Pid pid) {
  const auto place = entries_.find(pid);
  if (place == entries_.end()) return false;
  if (reread(place->second)) return place->second.row.state != os::ProcessState::Zombie;
  retire(place);
  return false;
}

void Roster::verify() {
  for (auto place = entries_.begin(); place != entries_.end();) {
    place = reread(place->second) ? std::next(place) : retire(place);
  }
}

const os::ProcessRow* Roster::firstAlive(const Test& test) {
  for (auto next = entries_.begin(); next != entries_.end();) {
    const os::ProcessRow& row = next++->second.row;
    if (row.state != os::ProcessState::Zombie && isAlive(row.pid) && (!test || test(row)))
      return &row;
  }
  return nullptr;
}

Rows Roster::missingFrom(const Rows& listed) {
  std::unordered_map<os::Pid, os::ProcessRef> inSight;
  for (const os::ProcessRow& row : listed) inSight.emplace(row.pid, row.ref());
  Rows missing;
  for (auto place = entries_.begin(); place != entries_.end();) {
    const os::ProcessRow& row = place->second.row;
    const auto seen = inSight.find(row.pid);
    const bool isListed = seen != inSight.end() && isOrMayBe(seen->second, row.ref());
    const bool isMissing = !isListed && reread(place->second) &&
                           row.state != os::ProcessState::Zombie &&
                           row.state != os::ProcessState::Unknown;
    if (isMissing) missing.push_back(row);
    place = isListed || isMissing ? std::next(place) : retire(place);
  }
  return missing;
}

const os::ProcessRow* Roster::find(os::Pid pid) const {
  const auto place = entries_.find(pid);
  return place == entries_.end() ? nullptr : &place->second.row;
}

const os::ProcessRow* Roster::findVerified(std::optional<os::Pid> pid) const {
  const os::ProcessRow* row = pid ? find(*pid) : nullptr;
  return row != nullptr && row->state != os::ProcessState::Unknown ? row : nullptr;
}

bool Roster::contains(const os::ProcessRef& process) const {
  const os::ProcessRow* row = find(process.pid);
  return row != nullptr && isOrMayBe(row->ref(), process);
}

Rows Roster::rows() const {
  Rows rows;
  rows.reserve(entries_.size());
  for (const auto& entry : entries_) rows.push_back(entry.second.row);
  return rows;
}

std::vector<os::Member> Roster::seenExcept(const std::vector<os::Member>& leftOut) const {
  const auto keyOf = [](const os::ProcessRef& one) {
    return std::pair(one.start.startTime, one.pid);
  };
  std::map<std::pair<uint64_t, os::Pid>, os::Member> seen;
  for (const os::Member& member : gone_) seen.try_emplace(keyOf(member.process), member);
  for (const auto& [pid, entry] : entries_) {
    seen.try_emplace(keyOf(entry.row.ref()), os::Member{entry.row.ref(), entry.firstName});
  }
  for (const os::Member& member : leftOut) seen.erase(keyOf(member.process));
  std::vector<os::Member> members;
  members.reserve(seen.size());
  for (auto& entry : seen) members.push_back(std::move(entry.second));
  return members;
}

// An exec is no exit. Nothing that is read by the pid of a hidden one is known to be about it.
bool Roster::reread(Entry& entry) {
  const os::ProcessRef process = entry.row.ref();
  auto row =
      isHidden(process) ? os::readProcess(process.pid, os::Detail::Basic) : readAgain(process);
  if (!row) entry.row.state = os::ProcessState::Unknown;
  if (!row) return row.error().code != os::kNoSuchProcess;
  if (isHidden(process)) return row->state != os::ProcessState::Zombie;
  if (entry.firstName.empty()) entry.firstName = row->name;
  entry.row = std::move(*row);
  return true;
}

Roster::Place Roster::retire(Place place) {
  Entry& entry = place->second;
  if (keepsGone_ && gone_.size() < kMostGone)
    gone_.push_back({entry.row.ref(), std::move(entry.firstName)});
  return entries_.erase(place);
}

}  // namespace procguard
