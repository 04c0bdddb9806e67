#include "posix/members/group_members.h"

#include <algorithm>
#include <csignal>

#include "os/features.h"
#include "posix/kernel/origins.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {

// Signal 0 cannot tell zombies from the living (and macOS answers EPERM for them), so any answer
// but ESRCH takes a look at the table.
bool GroupMembers::isEmpty() {
  if (send(0) == ESRCH) return true;
  if (witnessRemains() || (!descriptor_ && !peekExit(group_))) return false;
  // A member may have forked and exited while the table was read. Its child shows the next time.
  for (int pass = 0; pass < 2; ++pass) {
    const auto rows = list();
    if (rows && rows->empty() && !isHidden_) continue;
    if (descriptor_ || (rows ? !rows->empty() : os::features().processTable)) return false;
    // Our unreaped leader keeps the group in being, so waiting would teach us nothing.
    blindSpot_ = kUnreadableTable;
  }
  return true;
}

// Whoever dodged both looks does not get away with the group's id.
void GroupMembers::letGo() {
  send(SIGKILL);
}

os::Result<Rows> GroupMembers::listWithZombies() {
  auto rows = listGroupAndInit(group_);
  if (!rows) return rows;
  // If the group is there after the scan, its id was its own during the scan.
  const bool exists = send(0) != ESRCH;
  const bool showsInit =
      std::any_of(rows->begin(), rows->end(), [](const auto& row) { return row.pid == 1; });
  std::erase_if(*rows, [&](const os::ProcessRow& row) { return !exists || row.pgid != group_; });
  isHidden_ = exists && (rows->empty() || !showsInit);
  for (const os::ProcessRow& row : *rows) {
    // Orphans land on a host that is PID 1, and nobody else there knows of them.
    const bool isOurOrphan = isOurChild_ && row.ppid == getpid() && row.pid != group_;
    if (row.state != os::ProcessState::Zombie) {
      witness_ = row.ref();
    } else if (isOurOrphan) {
      reap(row.pid);
    }
  }
  return rows;
}

Rows GroupMembers::signalAllAfter(os::Result<Rows>&& listed, Signals signals) {
  Rows rows = listed ? std::move(*listed) : Rows();
  for (const int signal : signals) send(signal);
  for (const os::ProcessRow& row : rows) {
    // One that has left since it was listed is waited for like the rest.
    if (getpgid(row.pid) != group_) signalEach({row}, signals);
  }
  return rows;
}

Rows GroupMembers::killSome() {
  send(SIGKILL);
  return {};
}

int GroupMembers::send(int signal) {
  const auto status = descriptor_ ? std::nullopt : peekExit(group_);
  if (status && !status->code && !status->signal) {
    blindSpot_ = "SIGCHLD is ignored, so the group's id may have been reused and was not signalled";
    return ESRCH;
  }
  return signalGroup(target(), signal);
}

bool GroupMembers::witnessRemains() const {
  if (!witness_) return false;
  const auto row = readAgain(*witness_);
  return row && row->pgid == group_ && row->state != os::ProcessState::Zombie;
}

}  // namespace procguard::posix
