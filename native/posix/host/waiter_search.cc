#include "posix/host/waiter_search.h"

#include <unistd.h>

#include "posix/host/pseudo_terminal.h"

namespace procguard::posix {
namespace {

// A coarse clock can miss a short run, so everybody is looked at once in so many searches.
constexpr uint32_t kSearchesPerRound = 32;

// Job control keeps the background from reading, but has no say over another session.
bool mayRead(const os::ProcessRow& member, const AwaitedInput& input) {
  if (member.state == os::ProcessState::Stopped || member.state == os::ProcessState::Zombie) {
    return false;
  }
  return member.sid != input.session || member.pgid == input.foreground;
}

os::InputWaiter toWaiter(const os::ProcessRow& member, const AwaitedInput& input, bool isBlocked) {
  return {.pid = member.pid,
          .name = member.name,
          .isBlocked = isBlocked,
          .readsKeys = input.modes && !readsLines(*input.modes),
          .isSecret = input.modes && hidesTypedLine(*input.modes)};
}

}  // namespace

AwaitedInput describeTerminal(int master, int slave) {
  return {.name = nameOfInput(slave),
          .modes = modesOf(master),
          .session = tcgetsid(master),
          .foreground = tcgetpgrp(master),
          .hasBlockedReader = hasBlockedReader(slave)};
}

bool WaiterSearch::isPossible() {
  static const bool canSee = canSeeInputWaits();
  return canSee;
}

WaiterSearch::Found WaiterSearch::find(const std::vector<os::ProcessRow>& members,
                                       const AwaitedInput& input) {
  using Kind = InputWait::Kind;
  if (!isPossible() || input.name.empty()) return {.isUnsure = true};
  const std::lock_guard lock(mutex_);
  notWaitingBefore_ = std::exchange(notWaiting_, {});
  ++searches_;
  // Of several, the last is taken: a child rather than its parent.
  const os::ProcessRow* polling = nullptr;
  const os::ProcessRow* hidden = nullptr;
  for (const os::ProcessRow& member : members) {
    if (!mayRead(member, input)) continue;
    const auto [kind, isByAlias] = waitOf(member.pid, input);
    // It may have been given a descriptor that was opened within the session.
    const bool isOurs = !isByAlias || member.sid == input.session || input.hasBlockedReader;
    if (kind == Kind::Blocked && isOurs) return {toWaiter(member, input, true)};
    if (kind == Kind::Polls && isOurs) polling = &member;
    if (kind == Kind::Hidden) hidden = &member;
  }
  const bool asksForPassword = input.modes && hidesTypedLine(*input.modes);
  if (hidden != nullptr && (input.hasBlockedReader || asksForPassword)) {
    return {toWaiter(*hidden, input, true)};
  }
  if (polling != nullptr) return {toWaiter(*polling, input, false)};
  return {.isUnsure = hidden != nullptr};
}

// One that has not run since cannot have begun to wait, and its clock is far cheaper to read.
InputWait WaiterSearch::waitOf(os::Pid pid, const AwaitedInput& input) {
  const std::optional<CpuTime> used = peekOwnCpu(pid);
  const auto before = notWaitingBefore_.find(pid);
  const bool isDue = (static_cast<uint32_t>(pid) + searches_) % kSearchesPerRound == 0;
  const bool isUnchanged = !isDue && before != notWaitingBefore_.end() && before->second == used;
  const InputWait wait =
      isUnchanged ? InputWait{} : inputWaitOf(pid, input.name, input.modes.has_value());
  if (used && wait.kind == InputWait::Kind::No) notWaiting_.emplace(pid, *used);
  return wait;
}

}  // namespace procguard::posix
