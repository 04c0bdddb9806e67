#include "keeper/posix/tracking_holding.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "os/process_table.h"
#include "posix/kernel/channels.h"
#include "posix/sys/liveness.h"

namespace procguard::keeper {
namespace {
constexpr os::Milliseconds kLongestLookInterval{1000};
constexpr os::Milliseconds kLongestLookIntervalWithEvents{10000};
// However fast the tree forks, its events keep us busy for a tenth of the time at most.
constexpr int kRestPerLook = 9;
// Clear of the numbers that scripts pick (up to 10, and 200) and of bash's 255, and below the 256
// that macOS allows by default.
constexpr int kTrailDescriptor = 211;

std::string makeMark() {
  const auto now = posix::Clock::now().time_since_epoch().count();
  return "PROCGUARD_TREE_" + std::to_string(getpid()) + "_" + std::to_string(now) + "=1";
}

// A shell that leads a session can start jobs, and then become the wrapper.
bool isAloneWithSessionLeader() {
  const os::Pid session = getsid(0);
  const auto table = os::listProcesses(os::Detail::Basic);
  return table && session == getppid() &&
         std::none_of(table->begin(), table->end(), [&](const os::ProcessRow& row) {
           return row.sid == session && row.pid != session && row.pid != getpid();
         });
}

}  // namespace

Trail::Trail(os::Command& command, posix::Placement placement, int firstUnused)
    : placement_(placement),
      rules_{.followSessions = true, .sharedSession = getsid(0), .mark = makeMark()} {
  command.env.push_back(rules_.mark);
  if (placement == posix::Placement::CallersGroup) rules_.sharedGroup = getpgrp();
  if (placement == posix::Placement::Foreground ||
      (placement == posix::Placement::OwnGroup && isAloneWithSessionLeader())) {
    rules_.pinnedSession = getsid(0);
  }
  // macOS hides the environment of its own programs, but not their descriptors.
  const auto ends = posix::makePipe();
  if (!ends) return;
  const int lowest = std::max(firstUnused, kTrailDescriptor);
  pipe_ = posix::Descriptor(fcntl(ends->first.get(), F_DUPFD, lowest));
  rules_.pipeDescriptor = pipe_.get();
  if (pipe_) rules_.pipeId = posix::pipeAt(getpid(), pipe_.get());
}

void Trail::closeOtherDescriptorsFrom(int lowest) {
  if (pipe_ && pipe_.get() != lowest) pipe_ = posix::Descriptor(dup2(pipe_.get(), lowest));
  posix::closeDescriptorsFrom(pipe_ ? lowest + 1 : lowest);
}

posix::FollowingRules Trail::rulesFor(os::Pid leader) const {
  posix::FollowingRules rules = rules_;
  rules.pinnedLeader = leader;
  if (placement_ == posix::Placement::OwnSession) rules.pinnedSession = leader;
  return rules;
}

TrackingHolding::~TrackingHolding() {
  if (posix::peekExit(leader_)) posix::reap(leader_);
}

void TrackingHolding::look() {
  if (posix::takeForkEvents(events_)) {
    heardEvent_ = true;
    backoff_.reset();
    due_ = std::min(due_, earliest_);
  }
  const auto began = posix::Clock::now();
  if (began < due_) return;
  heardEvent_ = false;
  static_cast<void>(followed_.refresh());
  // What a newcomer started before it was watched is found by the looks that soon follow.
  for (const os::ProcessRef& member : followed_.known()) posix::watchForks(events_, member.pid);
  const auto now = posix::Clock::now();
  earliest_ = now + (now - began) * kRestPerLook;
  due_ = now + backoff_.next(events_ ? kLongestLookIntervalWithEvents : kLongestLookInterval);
  if (events_) due_ = std::max(due_, earliest_);
}

std::optional<os::ExitStatus> TrackingHolding::leaderStatus() const {
  return posix::peekExit(leader_);
}

}  // namespace procguard::keeper
