#include "posix/host/direct_holding.h"

#include "posix/kernel/process_queries.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

// No event says that a group has emptied, or that a process we cannot pin has forked.
constexpr Milliseconds kLongestLookInterval{500};

}  // namespace

DirectHolding::DirectHolding(DirectLeader leader, Backstop backstop, int politeSignal)
    : leader_(leader),
      politeSignal_(politeSignal),
      backstop_(std::move(backstop)),
      members_(chooseMembers()) {
  if (followed_) nextLook_ = Milliseconds(0);
  registerTargets();
}

Members& DirectHolding::chooseMembers() {
  const os::Pid pid = leader_.process.pid;
  const std::vector seeds{leader_.process};
  if (!leader_.leadsGroup) return followed_.emplace(seeds, FollowedMembers::Rules{});
  auto descriptor = openGroupDescriptor(leader_.process);
  if (descriptor) return group_.emplace(pid, std::move(*descriptor), leader_.isOurChild);
  if (!leader_.isOurChild) return followed_.emplace(seeds, FollowedMembers::Rules{.group = pid});
  leaderPinsGroup_ = true;
  return group_.emplace(pid, Descriptor(), true);
}

void DirectHolding::look() {
  noticeExit();
  reapIfUnneeded();
  if (followed_) {
    static_cast<void>(leaderStatus_ ? followed_->refresh() : followed_->refreshByWalking());
  }
  if (followed_ || (group_ && leaderStatus_)) nextLook_ = looks_.next(kLongestLookInterval);
}

std::string DirectHolding::blindSpot() const {
  if (!followed_ || !isHidden(leader_.process)) return {};
  return "the leader could not be read, so its tree was not followed";
}

// The new entries are made before the old ones go, so that the table never lacks the tree.
void DirectHolding::registerTargets() {
  if (group_ && !entries_.empty()) return;
  std::list<ReaperEntry> entries;
  if (group_) entries.emplace_back(group_->target(), politeSignal_);
  const os::Pid group = leader_.leadsGroup ? leader_.process.pid : 0;
  for (const auto& member : followed_ ? followed_->known() : std::vector<os::ProcessRef>()) {
    entries.emplace_back(ReaperTarget{.group = group, .witness = member}, politeSignal_);
  }
  entries_.swap(entries);
}

// The order matters: the reaper lets go of the group's id before whatever pins that id does.
void DirectHolding::letGo() {
  backstop_.disarm();
  entries_.clear();
  group_.reset();
  followed_.reset();
  nextLook_.reset();
  leaderPinsGroup_ = false;
  reapIfUnneeded();
}

void DirectHolding::noticeExit() {
  if (leaderStatus_) return;
  if (leader_.isOurChild) {
    leaderStatus_ = peekExit(leader_.process.pid);
  } else if (hasExited(leader_.process)) {
    leaderStatus_.emplace();
  }
  if (!leaderStatus_) return;
  // With no status the kernel has reaped it, and the pid may be another child's by now.
  mustReap_ = leaderStatus_->code || leaderStatus_->signal;
  if (mustReap_) leaderUsage_ = usageOfZombie(leader_.process.pid);
  looks_.reset();
}

void DirectHolding::reapIfUnneeded() {
  if (!leaderPinsGroup_ && std::exchange(mustReap_, false)) reap(leader_.process.pid);
}

}  // namespace procguard::posix
