#include "posix/members/unspared_members.h"

#include <algorithm>
#include <csignal>

#include "posix/members/freeze.h"

namespace procguard::posix {

bool UnsparedMembers::isEmpty() {
  if (all_.isEmpty()) {
    verdicts_.noteEmptyTree();
    return true;
  }
  // A stop lists the tree often enough by itself.
  if ((verdicts_.areFinal() && !verdicts_.someStay()) || witnessRemains()) return false;
  // A member may have forked and exited while the tree was read. Its child shows the next time.
  for (int pass = 0; pass < 2; ++pass) {
    const auto rows = list();
    if (!rows || !rows->empty() || !verdicts_.someStay()) return false;
  }
  return true;
}

os::Result<Rows> UnsparedMembers::list() {
  auto listed = all_.list();
  if (!listed) return listed;
  Rows rows = verdicts_.sift(std::move(*listed), &all_);
  const auto ending =
      std::ranges::find_if(rows, [this](const auto& row) { return verdicts_.surelyEnds(row); });
  witness_ = ending == rows.end() || isSettling() ? std::nullopt : std::optional(ending->ref());
  return rows;
}

os::Result<Rows> UnsparedMembers::listForMeter() {
  auto rows = all_.listWithZombies();
  if (!rows) return rows;
  verdicts_.sift(*withoutZombies(rows), &all_);
  std::erase_if(*rows, [this](const auto& row) { return verdicts_.spares(row.ref()); });
  return rows;
}

// Once somebody stays, nothing may be sent to a whole group.
Rows UnsparedMembers::signalAll(Signals signals) {
  auto rows = list();
  if (!verdicts_.someStay()) return all_.signalAllAfter(std::move(rows), signals);
  if (*signals.begin() == SIGKILL) {
    freezeAndWalk(*this);
    rows = list();
  }
  if (!rows) return {};
  signalEach(*rows, signals);
  return std::move(*rows);
}

Rows UnsparedMembers::killSome() {
  if (!verdicts_.someStay()) return all_.killSome();
  const Roster before = verdicts_.condemned();
  Rows addressed = signalAll({SIGKILL});
  std::erase_if(addressed, [&](const auto& row) { return before.contains(row.ref()); });
  return addressed;
}

void UnsparedMembers::letGo() {
  if (!verdicts_.someStay()) all_.letGo();
}

bool UnsparedMembers::witnessRemains() const {
  if (!witness_) return false;
  const auto row = readAgain(*witness_, os::Detail::Basic);
  return row && row->state != os::ProcessState::Zombie && verdicts_.surelyEnds(*row);
}

}  // namespace procguard::posix
