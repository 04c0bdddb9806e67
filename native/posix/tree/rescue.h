// Ends what can still be found of a tree whose keeper was killed.
#pragma once

#include "common/life_driver.h"
#include "posix/kernel/backstop.h"
#include "posix/members/followed_members.h"
#include "posix/members/unspared_members.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

// What a host knows of its keeper's tree.
struct Leads {
  os::ProcessRef leader;
  // The one that the leader was started in, unless it leads its own.
  os::Pid session = 0;
  std::vector<os::Member> leftovers;
  // The environment entry by which the keeper knew members. Empty if it was a subreaper.
  std::string mark;
  os::Spare spare;

  // For a keeper that led the session, and is dead but not yet reaped.
  void addMembersOfSession();
};

// It owns no timer: call advance() at nextWake(), for as long as there is one.
class Rescue {
 public:
  // `backstop` must be the last copy.
  Rescue(const Leads& leads, Backstop backstop);

  Members& members() { return members_; }
  // Once, with `end`; and with `exit`, unless the leader is a survivor.
  os::TreeUpdate advance();
  std::optional<Milliseconds> nextWake();

 private:
  bool awaitsGroup() const;

  const os::Pid leader_;
  const Clock::time_point awaitsGroupUntil_;
  Backstop backstop_;
  FollowedMembers members_;
  UnsparedMembers unspared_;
  LifeDriver driver_{unspared_, {}};
  std::optional<os::StopReport> heldBack_;
  Backoff backoff_;
};

}  // namespace procguard::posix
