// The members of a process group whose id cannot be reused while we hold it.
#pragma once

#include "common/members.h"
#include "posix/members/group_target.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

class GroupMembers final : public Members {
 public:
  // Without a descriptor, the leader must be a child that the caller does not reap.
  GroupMembers(os::Pid leader, Descriptor groupDescriptor, bool isOurChild)
      : group_(leader), descriptor_(std::move(groupDescriptor)), isOurChild_(isOurChild) {}

  GroupTarget target() const { return {.group = group_, .groupDescriptor = descriptor_.get()}; }

  bool isEmpty() override;
  os::Result<Rows> list() override { return withoutZombies(listWithZombies()); }
  os::Result<Rows> listWithZombies() override;
  Rows signalAll(Signals signals) override { return signalAllAfter(list(), signals); }
  Rows signalAllAfter(os::Result<Rows>&& listed, Signals signals) override;
  Rows killSome() override;
  void letGo() override;
  std::string blindSpot() const override { return blindSpot_; }

 private:
  int send(int signal);
  bool witnessRemains() const;

  os::Pid group_;
  Descriptor descriptor_;
  bool isOurChild_;
  // A member seen earlier. While it lasts, no scan is needed to know that the group is not empty.
  std::optional<os::ProcessRef> witness_;
  // The group exists, yet the table shows not even a zombie in it, or not PID 1, as under hidepid.
  bool isHidden_ = false;
  std::string blindSpot_;
};

}  // namespace procguard::posix
