// Follows a tree without the kernel's help: by reading the process table again and again.
#pragma once

#include "common/members.h"
#include "posix/members/kinship.h"

namespace procguard::posix {

// Safety: a process joins only on the word of a member that is verified after the table was read.
class FollowedMembers : public Members {
 public:
  using Rules = FollowingRules;

  FollowedMembers(const std::vector<os::ProcessRef>& seeds, Rules rules);

  // Drops the members that are gone and takes in those that can be seen now.
  os::Status refresh();
  // The same by parentage alone, which is cheaper.
  os::Status refreshByWalking();
  // As of the last refresh.
  std::vector<os::ProcessRef> known() const;

  bool isEmpty() override;
  os::Result<Rows> list() override;
  Rows signalAll(Signals signals) override;
  Rows killSome() override;
  std::string blindSpot() const override { return blindSpot_; }

 private:
  const Rules& rules() const { return kinship_.rules(); }
  os::Status refreshGroup();
  void verifyKnown();
  bool isOutsideGroup(const os::ProcessRow& row) const;
  std::optional<os::Pid> leaderToAimAtBlindly() const;
  bool mayHaveUnseenMembers() const;

  Kinship kinship_;
  Roster known_;
  std::string blindSpot_;
  bool killedBlindly_ = false;
};

}  // namespace procguard::posix
