#include "keeper/posix/tracked_members.h"

#include <unistd.h>

#include "posix/liveness.h"

namespace procguard::keeper {
namespace {
constexpr os::Milliseconds kLongestLookInterval{1000};
}

TrackedMembers::~TrackedMembers() {
  if (posix::peekExit(leader_)) posix::reap(leader_);
}

std::string TrackedMembers::makeMark() {
  const auto now = posix::Clock::now().time_since_epoch().count();
  return "PROCGUARD_TREE_" + std::to_string(getpid()) + "_" + std::to_string(now) + "=1";
}

void TrackedMembers::look() {
  if (posix::Clock::now() < due_) return;
  static_cast<void>(lineage_.refresh());
  due_ = posix::Clock::now() + backoff_.next(kLongestLookInterval);
}

std::optional<os::ExitStatus> TrackedMembers::leaderStatus() const {
  return posix::peekExit(leader_);
}

}  // namespace procguard::keeper
