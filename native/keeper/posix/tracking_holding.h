// A tree that the keeper has to follow by looking, where there is no subreaper.
#pragma once

#include "keeper/posix/keeper_holding.h"
#include "posix/kernel/fork_events.h"
#include "posix/launch/launch.h"
#include "posix/members/followed_members.h"
#include "posix/sys/clock.h"

namespace procguard::keeper {

// What the leader is given before it starts, and hands down, so that its descendants can be known.
class Trail {
 public:
  // Adds the mark to the command's environment, and opens a descriptor for it to inherit, which is
  // no lower than `firstUnused`.
  Trail(os::Command& command, posix::Placement placement, int firstUnused);

  // An environment entry that no other tree has. Those of enclosing trees stay beside it.
  const std::string& mark() const { return rules_.mark; }
  // Once the leader has started. The pipe stays open, or its id could pass to another.
  void closeOtherDescriptorsFrom(int lowest);
  posix::FollowingRules rulesFor(os::Pid leader) const;

 private:
  posix::Placement placement_;
  posix::FollowingRules rules_;
  posix::Descriptor pipe_;
};

// The leader is reaped last of all, which keeps the id of its session from being reused.
class TrackingHolding final : public KeeperHolding {
 public:
  TrackingHolding(const os::ProcessRef& leader, Trail trail)
      : KeeperHolding(leader.pid),
        trail_(std::move(trail)),
        followed_({leader}, trail_.rulesFor(leader.pid)) {}
  TrackingHolding(const TrackingHolding&) = delete;
  TrackingHolding& operator=(const TrackingHolding&) = delete;
  ~TrackingHolding() override;

  Members& members() override { return followed_; }
  void look() override;
  std::optional<os::Milliseconds> nextLook() const override { return posix::timeUntil(due_); }
  int lookTrigger() const override { return heardEvent_ ? -1 : events_.get(); }
  std::optional<os::ExitStatus> leaderStatus() const override;
  posix::ExitedUsage exitedUsage() const override { return posix::usageOfZombie(leader_); }

 private:
  const Trail trail_;
  posix::FollowedMembers followed_;
  posix::Backoff backoff_;
  posix::Clock::time_point due_;
  posix::Clock::time_point earliest_;
  const posix::Descriptor events_ = posix::openForkEvents();
  bool heardEvent_ = false;
};

}  // namespace procguard::keeper
