#include "common/tree_clock.h"

#include <algorithm>

namespace procguard {

TreeClock::TreeClock(const os::TreePolicy& policy, Time now) : deadlines_(policy.deadlines) {
  if (deadlines_.total.count() > 0) totalDue_ = now + deadlines_.total;
  if (deadlines_.idle.count() > 0) idle_.emplace(deadlines_.idle, now);
  if (deadlines_.fedByHost) lastAttended_ = now;
  if (policy.leftovers == os::Leftovers::Stop) {
    longestLinger_ = std::max(policy.longestLinger, os::kLinger);
  }
}

void TreeClock::noteOutput(Time when) {
  if (idle_) idle_->breakAt(when);
  if (linger_) linger_->silence.breakAt(when);
}

void TreeClock::noteDoubtfulOutput(Time now) {
  if (linger_ && linger_->silence.brokenAt() == linger_->leadersUntil) linger_->leadersUntil = now;
  noteOutput(now);
}

void TreeClock::look(Time now, Silence::Duration starved) {
  forgiveAbsentHost(now);
  if (idle_ && now >= idle_->nextLook()) idle_->look(now);
  if (linger_ && isLingerLookDue(now)) linger_->silence.look(now, starved);
}

void TreeClock::attend(bool owesInput, Time now) {
  forgiveAbsentHost(now);
  lastAttended_ = owesInput ? std::optional(now) : std::nullopt;
}

void TreeClock::noteLeaderExit(Time now) {
  if (longestLinger_) linger_ = Linger{Silence(os::kLinger, now), now, now + *longestLinger_};
  if (!deadlines_.endWithLeader) return;
  totalDue_.reset();
  idle_.reset();
}

void TreeClock::cancel() {
  totalDue_.reset();
  idle_.reset();
  longestLinger_.reset();
  linger_.reset();
}

std::optional<os::Deadline> TreeClock::expired(Time now) const {
  if (totalDue_ && now >= *totalDue_) return os::Deadline::Total;
  if (idle_ && idle_->hasLasted()) return os::Deadline::Idle;
  return std::nullopt;
}

bool TreeClock::hasLingered(Time now) const {
  return linger_ && (now >= linger_->end || linger_->silence.hasLasted());
}

bool TreeClock::cutsOutput() const {
  return linger_ && linger_->silence.brokenAt() > linger_->leadersUntil &&
         !linger_->silence.hasLasted();
}

std::optional<TreeClock::Time> TreeClock::nextDue() const {
  Time due = totalDue_.value_or(Time::max());
  if (idle_) due = std::min(due, idle_->nextLook());
  if (linger_) due = std::min({due, linger_->end, linger_->silence.nextLook()});
  return due == Time::max() ? std::nullopt : std::optional(due);
}

// The host attends four times in each idle period.
void TreeClock::forgiveAbsentHost(Time now) {
  if (idle_ && lastAttended_ && now - *lastAttended_ > deadlines_.idle / 2) idle_->breakAt(now);
}

}  // namespace procguard
