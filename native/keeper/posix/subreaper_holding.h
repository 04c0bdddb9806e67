// A tree whose orphans all land on the keeper.
#pragma once

#include <set>

#include "keeper/posix/keeper_holding.h"

namespace procguard::keeper {

// Safety: every member is a descendant of ours, and having no child proves the tree empty. A child
// that we have not reaped keeps its pid, and with it the id of any group that it leads, so both are
// safe to signal. Deeper members are signalled only through a verified handle.
class SubreaperHolding final : public KeeperHolding, public Members {
 public:
  SubreaperHolding(os::Pid leader, bool leaderHasOwnGroup)
      : KeeperHolding(leader), leaderHasOwnGroup_(leaderHasOwnGroup) {}

  Members& members() override { return *this; }
  void look() override;
  std::optional<os::Milliseconds> nextLook() const override;
  std::optional<os::ExitStatus> leaderStatus() const override { return leaderStatus_; }
  posix::ExitedUsage exitedUsage() const override { return posix::usageOfReapedChildren(); }

  bool isEmpty() override;
  os::Result<Rows> list() override;
  os::Result<Rows> listWithZombies() override;
  Rows signalAll(Signals signals) override { return signalAllAfter(list(), signals); }
  Rows signalAllAfter(os::Result<Rows>&& listed, Signals signals) override;
  Rows killSome() override;

 private:
  void signalListed(const Rows& rows, Signals signals);
  os::Pid reapOne(os::Pid which);
  std::vector<os::Pid> findChildren();
  std::vector<os::Pid> probeForChildren();

  const bool leaderHasOwnGroup_;
  std::optional<os::ExitStatus> leaderStatus_;
  bool moreToReap_ = false;
  // Sent SIGKILL, and not reaped by us yet.
  std::set<os::Pid> killed_;
};

}  // namespace procguard::keeper
