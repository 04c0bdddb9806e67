#include "policy/stop.h"

#include <utility>

namespace procguard::policy {

Stop::Stop(const Terms& terms, const os::StopRequest& request, Time now, Time notBefore)
    : signal_(request.signal),
      patience_(terms.patience),
      notBefore_(notBefore),
      turns_(terms, request, now) {
  grace_.request(now, request);
}

void Stop::advance(Time now, const Look& look, Census& census, Step& step) {
  if (phase_ == Phase::Settling) {
    const Time begins = std::min(notBefore_, grace_.lastCall());
    if (look.isSettling && now < begins) return step.wakeBy(std::min(begins, now + kLongestPoll));
    phase_ = now < grace_.exactEnd() ? Phase::Asking : Phase::Killing;
    nextListing_ = now + kLongestPoll;
    if (phase_ == Phase::Asking && turns_.needsGlance()) {
      step.query = Query::Glance;
      return;
    }
  }
  if (phase_ == Phase::Asking) ask(now, look, census, step);
  if (phase_ >= Phase::Killing) kill(now, look, step);
}

void Stop::ask(Time now, const Look& look, Census& census, Step& step) {
  if (look.isListing()) {
    nextListing_ = now + std::max<Duration>(kLongestPoll, look.took * kRestPerListing);
    observe(census);
  } else if (now >= grace_.exactEnd()) {
    phase_ = Phase::Killing;
    return;
  } else if (inquire(now, look, step)) {
    return;
  }
  isPastLastCall_ = isPastLastCall_ || now >= grace_.lastCall();
  turns_.advance(now, look, census, isPastLastCall_, step);
  // As late as can be, since for most of these it is the second, and cuts their shutdown short.
  if (now >= grace_.lastMoment()) turns_.askPassedOver(step);
  if (step.asksAll || !step.ask.empty()) pause_ = {};
  if (now >= grace_.end()) {
    phase_ = Phase::Killing;
  } else if (!step.recheck.empty()) {
    step.query = Query::Recheck;
  } else {
    step.wakeBy(std::min(nextMilestone(), now + nextPause(kLongestPoll)));
  }
}

// No milestone is passed on old news. Between two listings, only those who are awaited are watched.
bool Stop::inquire(Time now, const Look& look, Step& step) {
  const bool isWaking = look.answers == Query::Nothing;
  if (!isWaking) nextRecheck_ = now + look.took * kRestPerRecheck;
  const bool listingMatters = turns_.hasBegun() && (!turns_.isOver() || grace_.mayPause());
  if (listingMatters && (now >= nextMilestone() || (isWaking && now >= nextListing_))) {
    step.query = Query::Survey;
  } else if (isWaking && now >= nextRecheck_ && !turns_.awaited().empty()) {
    step.query = Query::Recheck;
    step.recheck = turns_.awaited();
  }
  return step.query != Query::Nothing;
}

Time Stop::nextMilestone() const {
  if (!isPastLastCall_) return grace_.lastCall();
  return turns_.hasPassedOver() ? grace_.lastMoment() : grace_.end();
}

void Stop::observe(const Census& census) {
  const bool someoneSaves = std::ranges::any_of(census.members(), [this](const Member& member) {
    return member.isSaving && !member.facts.ignores && (member.askedAt || turns_.isOver());
  });
  const Member* leader = census.leader();
  grace_.observe(nextListing_, someoneSaves,
                 leader && !leader->facts.ignores && !leader->isShell());
}

void Stop::kill(Time now, const Look& look, Step& step) {
  if (std::exchange(hasJustSwept_, false)) {
    forcedAt_ = forcedAt_.value_or(now);
    nextSweep_ = now + (phase_ == Phase::Killing ? kSweepInterval : kSiegeInterval);
  }
  if (!forcedAt_ || look.killedMore) pause_ = {};
  hasJustSwept_ = now >= nextSweep_;
  step.force = hasJustSwept_ ? Step::Force::Sweep : Step::Force::Press;
  const Duration patience = std::min<Duration>(
      patience_ + kPatiencePerMember * static_cast<int64_t>(look.countSeen), kLongestPatience);
  step.givesUp = phase_ == Phase::Killing && forcedAt_ && now >= *forcedAt_ + patience;
  if (step.givesUp) phase_ = Phase::Besieging;
  step.wakeBy(now + nextPause(phase_ == Phase::Killing ? kLongestPoll : kSiegeInterval));
}

// Short at first, since most waits are.
Duration Stop::nextPause(Duration longest) {
  return pause_ = std::clamp<Duration>(pause_ * 2, Ms(1), longest);
}

}  // namespace procguard::policy
