// The members of a tree, without those that stay.
#pragma once

#include "posix/members/verdicts.h"

namespace procguard::posix {

// While no member may stay, it lists no more often than `all` would by itself.
class UnsparedMembers final : public Members {
 public:
  UnsparedMembers(Members& all, os::Spare spare, const os::ProcessRef& leader,
                  os::Pid leadersSession)
      : all_(all), verdicts_({std::move(spare), leader.pid, leadersSession}), witness_(leader) {}

  bool isEmpty() override;
  os::Result<Rows> list() override;
  Rows descendantsOf(const os::ProcessRef& stray) override { return all_.descendantsOf(stray); }
  Rows signalAll(Signals signals) override;
  Rows killSome() override;
  void beginStop() override { verdicts_.makeFinal(); }
  void letGo() override;
  std::string blindSpot() const override { return all_.blindSpot(); }

  // With zombies and those that are kept. What the spared use is not the tree's doing.
  os::Result<Rows> listForMeter();

  void keep(policy::Keeping keeping) override { verdicts_.keep(keeping); }
  bool isSettling() const override { return verdicts_.someAreUnsettled(); }
  Staying staying() const override { return verdicts_.staying(); }

 private:
  bool witnessRemains() const;

  Members& all_;
  Verdicts verdicts_;
  // One that does not stay. For as long as that holds, the tree is not empty.
  std::optional<os::ProcessRef> witness_;
};

}  // namespace procguard::posix
