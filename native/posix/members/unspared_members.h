// The members of a tree, without those that its policy spares.
#pragma once

#include "common/members.h"
#include "os/tree_policy.h"

namespace procguard::posix {

class UnsparedMembers final : public Members {
 public:
  UnsparedMembers(Members& all, os::Spare spare, os::Pid leader, os::Pid leadersSession)
      : all_(all), spare_(std::move(spare)), leader_(leader), leadersSession_(leadersSession) {}

  bool isEmpty() override;
  os::Result<Rows> list() override;
  Rows signalAll(Signals signals) override;
  Rows killSome() override;
  // Verdicts stand from now on: one that closes its pipes as it shuts down is no daemon.
  void beginStop() override { verdictsStand_ = true; }
  void letGo() override;
  std::string blindSpot() const override { return all_.blindSpot(); }

  // As of the last look.
  std::vector<os::Member> spared() const { return spared_.seenExcept({}); }

 private:
  bool sparesSome() const { return spared_.countSeen() > 0; }
  bool isDaemon(const os::ProcessRow& row, bool isOrphan) const;
  bool isNamed(const os::ProcessRow& row) const;

  Members& all_;
  const os::Spare spare_;
  const os::Pid leader_;
  const os::Pid leadersSession_;
  Roster spared_;
  Roster condemned_;
  bool verdictsStand_ = false;
};

}  // namespace procguard::posix
