#include "policy/deadlines.h"

#include <utility>

namespace procguard::policy {

// A slow reader takes something now and then, so the start of each absence still counts. The time
// between two looks goes to the command if it was stalled at either.
Duration Stall::measure(Time now, const Look& look) {
  const Time absentSince = look.lastRead + kHostAbsence;
  const Time before = std::exchange(lookedAt_, now);
  if (std::exchange(isStalled_, look.isBlocked && now > absentSince)) return now - before;
  return isStalled_ ? now - std::max(before, absentSince) : Duration();
}

Deadlines::Deadlines(const os::Deadlines& given, Time now) : given_(given) {
  startTotal(now);
  if (given.idle.count() > 0) idle_.emplace(Duration(given.idle) / kLooksPerSilence, now);
}

void Deadlines::startTotal(Time now) {
  totalDue_ = total().count() > 0 ? std::optional(now + total()) : std::nullopt;
}

std::optional<os::Expiry> Deadlines::advance(Time now, const Look& look, Duration stalled) {
  if (totalDue_) *totalDue_ += stalled;
  if (look.newTimeout) {
    newTimeout_ = look.newTimeout;
    startTotal(now);
  }
  if (look.leaderHasExited && given_.endWithLeader) {
    totalDue_.reset();
    idle_.reset();
  }
  if (totalDue_ && now >= *totalDue_) return os::Expiry{os::Deadline::Total, newTimeout_};
  if (!idle_) return std::nullopt;
  // The host attends four times in each idle period.
  const bool lacksInput = look.lastAttended && now - *look.lastAttended > given_.idle / 2;
  idle_->breakAt(look.isBlocked || lacksInput ? now : look.lastOutput);
  idle_->look(now);
  if (!idle_->hasLasted(given_.idle)) return std::nullopt;
  return os::Expiry{os::Deadline::Idle};
}

Time Deadlines::nextLook(Time now, bool isStalled) const {
  const Time next = idle_ ? idle_->nextLook() : Time::max();
  if (!totalDue_) return next;
  const Time watch = now + std::max<Duration>(total() / kLooksPerTimeout, kHostAbsence);
  return std::min({next, watch, isStalled ? now + kHostAbsence : *totalDue_});
}

}  // namespace procguard::policy
