#include "policy/turns.h"

#include <utility>

namespace procguard::policy {
namespace {

bool holds(Time now, const Member& parent, const Member& child) {
  if (!parent.isLive() || parent.facts.ignores) return false;
  // A trap waits behind a foreground command. What the shell starts later is the trap's own work.
  return !parent.askedAt || now < *parent.askedAt + kShellHold ||
         child.firstSeen > *parent.askedAt || !parent.isShell();
}

// It may catch a signal only to ignore it.
bool isInteractiveShell(const Member& member) {
  return member.isShell() && member.facts.followsResizes;
}

// A handler that has gone, with no exec to explain it, was spent on a signal that somebody passed
// on. Ours would be the second, and would kill.
bool hasSpentHandler(const Member& member) {
  return member.handledAs == member.name && !member.facts.handles;
}

// It has only just been asked, and the kernel has yet to show what became of that.
bool isBeingDelivered(Time now, const Member& member) {
  return member.isFresh && member.facts.isRunnable && !member.facts.handles &&
         now < *member.askedAt + kLongestDelivery;
}

}  // namespace

// Signals other than SIGTERM go to everybody together, as those of a terminal do.
Turns::Turns(const Terms& terms, const os::StopRequest& request, Time now)
    : signal_(request.signal),
      isOrdered_(request.signal == os::kTerminate && request.order == os::StopOrder::ParentsFirst),
      hangsUp_(terms.hasTerminal && request.signal != os::kHangUp),
      leadersToHangUp_(terms.leaders),
      askedLivedAt_(now) {}

void Turns::advance(Time now, const Look& look, Census& census, bool isLastCall, Step& step) {
  awaited_.clear();
  // With nobody in sight, only a signal to the whole tree can reach whoever hides in it.
  if (!isOver_ && (!isOrdered_ || census.members().empty())) askTogether(now, census, step);
  if (!isOver_) askInOrder(now, look, census, isLastCall, step);
  if (hangsUp_ && isLastCall) repeatHangUps(census, step);
  if (hangsUp_) hangUp(census, isLastCall, step);
}

void Turns::askPassedOver(Step& step) {
  for (const os::ProcessRef& process : std::exchange(passedOver_, {})) step.ask.push_back(process);
}

void Turns::askTogether(Time now, Census& census, Step& step) {
  isOver_ = true;
  // Bash can lose a hang-up that comes while it deals with SIGINT, which would not end it anyway.
  const auto isOnlyHungUp = [this](const Member& member) {
    return hangsUp_ && signal_ == os::kInterrupt && member.isLive() && isInteractiveShell(member);
  };
  step.asksAll = std::ranges::none_of(census.members(), isOnlyHungUp);
  for (Member& member : census.members()) {
    member.askedAt = now;
    if (!step.asksAll && !isOnlyHungUp(member)) step.ask.push_back(member.process);
  }
}

void Turns::askInOrder(Time now, const Look& look, Census& census, bool isLastCall, Step& step) {
  struct Standing {
    // The topmost ancestor that holds it back.
    std::optional<size_t> holder;
    bool isAwaited = false;
    bool isJustAsked = false;
  };
  std::vector<Member>& members = census.members();
  std::vector<Standing> standings(members.size());
  const bool isQuiet = census.isQuiet();
  for (size_t place = 0; place < members.size(); ++place) {
    Member& member = members[place];
    auto& [holder, isAwaited, isJustAsked] = standings[place];
    if (member.parent) holder = standings[*member.parent].holder;
    if (member.parent && !holder && holds(now, members[*member.parent], member))
      holder = member.parent;
    if (!member.isLive()) continue;
    if (member.isLeader && look.leaderWasTerminated && !member.askedAt) member.askedAt = now;

    if (!member.askedAt && (isLastCall || (!holder && !awaitsInput(now, member, isQuiet)))) {
      isJustAsked = giveTurn(now, member, isLastCall, step);
    } else if (!member.askedAt && holder) {
      standings[*holder].isAwaited = true;
    }
    // Its parent may need it. One that is asked is continued along with that.
    if (member.isFresh && member.isSuspended && !isJustAsked) step.resume.push_back(member.process);
    if (member.askedAt) askedLivedAt_ = now;
  }
  for (size_t place = 0; place < members.size(); ++place) {
    const Member& member = members[place];
    const auto& [holder, isAwaited, isJustAsked] = standings[place];
    if (!member.askedAt || !member.isLive()) continue;
    if (isAwaited) awaited_.push_back(member.process);
    // Most die of the signal at once, and the next level need not wait for their exit. For one that
    // handles it, this is where its saving is measured from.
    if (isJustAsked ? isAwaited || member.facts.handles
                    : isAwaited && isBeingDelivered(now, member)) {
      step.recheck.push_back(member.process);
    }
  }
  isOver_ = isLastCall;
}

// An input that no member which has been asked can end is not waited for: its writer may be a
// stranger, or wait for the filter itself.
bool Turns::awaitsInput(Time now, const Member& member, bool isQuiet) const {
  if (!member.isFilter) return false;
  return !isQuiet || (!member.hasEndedInput() && now < askedLivedAt_ + kQuiet);
}

// Returns whether it is asked.
bool Turns::giveTurn(Time now, Member& member, bool isLastCall, Step& step) {
  if (member.handledAs && !member.isFresh && !isLastCall) {
    step.recheck.push_back(member.process);
    return false;
  }
  member.askedAt = now;
  const bool isPassedOver = hasSpentHandler(member);
  (isPassedOver ? passedOver_ : step.ask).push_back(member.process);
  return !isPassedOver;
}

// An interactive shell ends only at a hang-up, which would cut another program's shutdown short.
// The leader's exit hangs nobody up, so the shells below it get theirs from us, each in its turn.
void Turns::hangUp(Census& census, bool isLastCall, Step& step) {
  for (Member& member : census.members()) {
    if (!member.isLive() || !member.askedAt) continue;
    const bool needsIt = isInteractiveShell(member) || (member.isShell() && member.facts.ignores);
    if (!needsIt || std::exchange(member.wasHungUp, true)) continue;
    if (!member.isLeader) step.hangUp.push_back(member.process);
  }
  const Member* leader = census.leader();
  if (leader && !isLastCall && !leader->facts.ignores && !isInteractiveShell(*leader)) return;
  for (const os::ProcessRef& each : std::exchange(leadersToHangUp_, {}))
    step.hangUp.push_back(each);
}

// Bash sleeps through one that comes between its prompt and its wait for a key.
void Turns::repeatHangUps(const Census& census, Step& step) {
  if (std::exchange(hasRepeatedHangUps_, true)) return;
  for (const Member& member : census.members()) {
    if (member.wasHungUp && member.isLive() && isInteractiveShell(member))
      step.hangUp.push_back(member.process);
  }
}

}  // namespace procguard::policy
