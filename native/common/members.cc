#include "common/members.h"

#include <map>
#include <set>

#include "os/process_handle.h"
#include "os/process_table.h"

namespace procguard {

Rows Members::descendantsOf(const os::ProcessRef& stray) {
  auto rows = withoutZombies(os::listDescendants(stray, os::Detail::Marker));
  return rows ? std::move(*rows) : Rows();
}

Rows Members::straysOf(Roster& roster, const Rows& listed) {
  Rows strays = roster.missingFrom(listed);
  if (strays.empty()) return strays;
  std::set<os::Pid> found;
  for (const os::ProcessRow& row : listed) found.insert(row.pid);
  std::set<os::Pid> strayPids;
  for (const os::ProcessRow& row : strays) strayPids.insert(row.pid);
  found.insert(strayPids.begin(), strayPids.end());
  for (size_t next = 0, count = strays.size(); next < count; ++next) {
    // One walk from further up serves several.
    if (strayPids.contains(strays[next].ppid)) continue;
    for (os::ProcessRow& row : descendantsOf(strays[next].ref())) {
      if (found.insert(row.pid).second) strays.push_back(std::move(row));
    }
  }
  return strays;
}

void Members::signalSome(const Rows& rows, Signals signals) {
  signalEach(rows, signals);
}

std::vector<os::Member> toMembers(const os::Result<Rows>& rows) {
  std::vector<os::Member> members;
  if (!rows) return members;
  members.reserve(rows->size());
  for (const os::ProcessRow& row : *rows) members.push_back({row.ref(), row.name});
  return members;
}

os::Result<Rows> withoutZombies(os::Result<Rows> rows) {
  const auto isZombie = [](const auto& row) { return row.state == os::ProcessState::Zombie; };
  if (rows) std::erase_if(*rows, isZombie);
  return rows;
}

Rows parentsFirst(Rows rows) {
  std::set<os::Pid> pids;
  for (const os::ProcessRow& row : rows) pids.insert(row.pid);
  Rows ordered;
  ordered.reserve(rows.size());
  std::multimap<os::Pid, os::ProcessRow*> byParent;
  for (os::ProcessRow& row : rows) {
    if (pids.contains(row.ppid)) {
      byParent.emplace(row.ppid, &row);
    } else {
      ordered.push_back(std::move(row));
    }
  }
  for (size_t next = 0; next < ordered.size(); ++next) {
    while (const auto child = byParent.extract(ordered[next].pid)) {
      ordered.push_back(std::move(*child.mapped()));
    }
  }
  // Rows that were read at different times can form a cycle.
  for (const auto& entry : byParent) ordered.push_back(std::move(*entry.second));
  return ordered;
}

void signalEach(const Rows& rows, Signals signals) {
  for (const os::ProcessRow& row : rows) {
    const auto handle = os::openVerified(row.ref());
    if (!handle) continue;
    for (const int signal : signals) static_cast<void>((*handle)->signal(signal));
  }
}

std::string executableName(const os::Result<os::ProcessRow>& row) {
  return row && row->image ? row->image->path.substr(row->image->path.rfind('/') + 1) : "";
}

}  // namespace procguard
