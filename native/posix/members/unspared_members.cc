#include "posix/members/unspared_members.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "common/sort_by.h"
#include "os/process_table.h"
#include "posix/kernel/standard_streams.h"
#include "posix/members/freeze.h"
#include "posix/members/program.h"

namespace procguard::posix {
namespace {

// One that is exiting shows no descriptors either. It has given up its memory by then.
bool isInMemory(const os::ProcessRow& row) {
  const auto now = os::readProcess(row.pid, os::Detail::Basic);
  return now && os::sameStart(now->start, row.start) && now->rssBytes != 0U;
}

}  // namespace

bool UnsparedMembers::isEmpty() {
  if (all_.isEmpty()) {
    spared_ = Roster();
    return true;
  }
  // A member may have forked and exited while the tree was read. Its child shows the next time.
  for (int pass = 0; pass < 2; ++pass) {
    const auto rows = list();
    if (!rows || !rows->empty() || !sparesSome()) return false;
  }
  return true;
}

os::Result<Rows> UnsparedMembers::list() {
  auto rows = all_.list();
  if (!rows) return rows;
  // A verdict must not be lost with a member that the listing missed, nor may those below it be
  // found by somebody who knows of no verdicts.
  for (Roster* judged : {&condemned_, &spared_}) {
    for (os::ProcessRow& stray : all_.straysOf(*judged, *rows)) rows->push_back(std::move(stray));
  }
  // A session that a spared process leads holds only its descendants, orphaned ones too.
  std::set<os::Pid> sparedPids;
  std::set<os::Pid> earlierPids;
  Rows rest;
  sortBy(*rows, [](const os::ProcessRow& row) { return std::pair(row.start.startTime, row.pid); });
  for (os::ProcessRow& row : parentsFirst(std::move(*rows))) {
    const bool isOrphan = !earlierPids.contains(row.ppid);
    earlierPids.insert(row.pid);
    const bool descends = sparedPids.contains(row.ppid) || sparedPids.contains(row.sid.value_or(0));
    if (row.pid != leader_ && !condemned_.contains(row.ref()) &&
        (spared_.contains(row.ref()) || descends || isDaemon(row, isOrphan) || isNamed(row))) {
      sparedPids.insert(row.pid);
      spared_.enrol(std::move(row));
    } else {
      if (verdictsStand_) condemned_.enrol(row);
      rest.push_back(std::move(row));
    }
  }
  return rest;
}

// Once somebody is spared, nothing may be sent to a whole group.
Rows UnsparedMembers::signalAll(Signals signals) {
  auto rows = list();
  if (!sparesSome()) return all_.signalAll(signals);
  if (*signals.begin() == SIGKILL) {
    freezeAndWalk(*this);
    rows = list();
  }
  if (!rows) return {};
  signalEach(*rows, signals);
  return std::move(*rows);
}

Rows UnsparedMembers::killSome() {
  if (!sparesSome()) return all_.killSome();
  const Roster before = condemned_;
  Rows addressed = signalAll({SIGKILL});
  std::erase_if(addressed, [&](const auto& row) { return before.contains(row.ref()); });
  return addressed;
}

void UnsparedMembers::letGo() {
  if (!sparesSome()) all_.letGo();
}

bool UnsparedMembers::isDaemon(const os::ProcessRow& row, bool isOrphan) const {
  if (!spare_.daemons || !row.sid || row.sid == leadersSession_ || row.sid == leader_) return false;
  // The keeper of a nested tree looks like one, and would take its whole tree along.
  if (runsProgram(row, kKeeperName)) return false;
  const auto streams = readStandardStreams(row.pid);
  const auto leadsToNobody = [](const StandardStream& stream) {
    return stream.kind == StandardStream::Kind::Other || stream.kind == StandardStream::Kind::File;
  };
  // ssh-agent and gpg-agent hide their descriptors from all but root.
  return (streams ? std::ranges::all_of(*streams, leadsToNobody) : isOrphan) && isInMemory(row);
}

bool UnsparedMembers::isNamed(const os::ProcessRow& row) const {
  if (spare_.programs.empty()) return false;
  const std::string executable = executableName(readAgain(row.ref(), os::Detail::Identity));
  return std::any_of(spare_.programs.begin(), spare_.programs.end(), [&](const std::string& name) {
    return name == executable || runsProgram(row, name);
  });
}

}  // namespace procguard::posix
