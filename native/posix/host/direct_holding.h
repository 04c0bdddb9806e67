// A tree that the host holds by itself, with no keeper: a process group, or what a walk can see.
#pragma once

#include <list>

#include "posix/host_exit/reaper_table.h"
#include "posix/kernel/backstop.h"
#include "posix/members/followed_members.h"
#include "posix/members/group_members.h"
#include "posix/tree/holding.h"

namespace procguard::posix {

struct DirectLeader {
  os::ProcessRef process;
  // Otherwise it was adopted, and somebody else reaps it.
  bool isOurChild = false;
  bool leadsGroup = false;
};

// It keeps the tree in the signal-time reaper's table until letGo().
class DirectHolding final : public Holding {
 public:
  DirectHolding(DirectLeader leader, Backstop backstop, int politeSignal);

  Members& members() override { return members_; }
  void look() override;
  std::optional<Milliseconds> nextLook() const override { return nextLook_; }
  std::optional<os::ExitStatus> leaderStatus() const override { return leaderStatus_; }
  ExitedUsage exitedUsage() const override { return leaderUsage_; }

  // Why members may have been missed, beyond what they say themselves.
  std::string blindSpot() const;
  // Enters those that have been found since.
  void registerTargets();
  // Its stop is under way, so the reaper must not ask it again.
  void noteStop() { politeSignal_ = 0; }
  // The members must not be used afterwards.
  void letGo();

 private:
  Members& chooseMembers();
  void noticeExit();
  void reapIfUnneeded();

  const DirectLeader leader_;
  std::atomic<int> politeSignal_;
  Backstop backstop_;
  // One of the two, until letGo(). Members are followed where a group's id cannot be pinned.
  std::optional<GroupMembers> group_;
  std::optional<FollowedMembers> followed_;
  bool leaderPinsGroup_ = false;
  Members& members_;
  std::list<ReaperEntry> entries_;

  std::optional<os::ExitStatus> leaderStatus_;
  ExitedUsage leaderUsage_;
  bool mustReap_ = false;
  Backoff looks_;
  std::optional<Milliseconds> nextLook_;
};

}  // namespace procguard::posix
