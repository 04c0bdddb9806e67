#include "policy/life.h"

#include <utility>

namespace procguard::policy {
namespace {

template <typename Test>
std::vector<os::Member> liveMembers(const Census& census, Test test) {
  std::vector<os::Member> named;
  for (const Member& member : census.members()) {
    if (member.isLive() && test(member)) named.push_back({member.process, member.name});
  }
  return named;
}

// Output does not tell whose it is, so it implicates them all.
os::Cut cutAtWork(const Census& census) {
  auto working = liveMembers(census, [](const Member& member) { return member.isWorking; });
  if (working.empty()) working = liveMembers(census, [](const Member&) { return true; });
  return {.members = std::move(working)};
}

}  // namespace

Life::Life(Terms terms, Time now)
    : terms_(std::move(terms)),
      census_(terms_),
      stall_(now),
      deadlines_(terms_.policy.deadlines, now) {}

Step Life::advance(Time now, const Look& look) {
  Step step;
  census_.update(now, look);
  if (look.leaderHasExited && !exitedAt_) noteExit(now);
  orders_.insert(orders_.end(), look.stops.begin(), look.stops.end());
  if (!stop_) live(now, look, step);
  if (!stop_) return step;
  for (const os::StopRequest& order : std::exchange(orders_, {})) stop_->hasten(now, order);
  stop_->advance(now, look, census_, step);
  if (lingerEnd_ && !cut_) noteCutFilters(now, step);
  return step;
}

void Life::noteExit(Time now) {
  exitedAt_ = now;
  const os::TreePolicy& policy = terms_.policy;
  if (!os::areStopped(policy.leftovers) || stop_) return;
  lingerEnd_ =
      now + policy.longestLinger.value_or(policy.stop.gracePeriod.value_or(kLongestLinger));
}

void Life::live(Time now, const Look& look, Step& step) {
  const Duration stalled = stall_.measure(now, look);
  if (orders_.empty() && (timedOut_ = deadlines_.advance(now, look, stalled))) {
    orders_.push_back(terms_.policy.stop);
  }
  if (lingerEnd_) {
    *lingerEnd_ += stalled;
    if (look.answers == Query::Survey) ++lingerLooks_;
    const Time limit = lingerLooks_ >= kFewestLingerLooks ? *lingerEnd_ : Time::max();
    const Time nextSurvey = std::min(census_.nextSurvey(), limit);
    // Whatever stops leftovers looks first at what it cuts.
    if (look.answers != Query::Survey && (!orders_.empty() || now >= nextSurvey)) {
      step.query = Query::Survey;
      return;
    }
    if (orders_.empty() && (census_.isQuiet() || now >= limit))
      orders_.push_back(terms_.policy.stop);
    if (orders_.empty()) step.wakeBy(stall_.isStalled() ? census_.nextSurvey() : nextSurvey);
  }
  if (!orders_.empty()) {
    step.timedOut = timedOut_;
    return beginStop(now);
  }
  step.wakeBy(deadlines_.nextLook(now, stall_.isStalled()));
  if (look.isSettling && exitedAt_ && now < *exitedAt_ + kLongestDaemonWatch) {
    step.wakeBy(now + kDaemonLookInterval);
  }
}

void Life::beginStop(Time now) {
  hasStoppedLeader_ = !exitedAt_;
  if (lingerEnd_ && census_.isActive()) cut_ = cutAtWork(census_);
  // A daemon that its launcher has only just left takes a moment to let go of session and pipes.
  stop_.emplace(terms_, orders_.front(), now, exitedAt_ ? *exitedAt_ + kQuiet : now);
}

// A filter's work may begin only when the stop of its writer ends its input. One that has let its
// input lie for all of the quiet is lost whoever stops it, its parent included.
void Life::noteCutFilters(Time now, const Step& step) {
  const auto isHit = [&](const Member& member) {
    return member.isFilter && (member.askedAt == now || step.force != Step::Force::None);
  };
  const bool isQuiet = census_.isQuiet();
  auto working =
      liveMembers(census_, [&](const Member& each) { return isHit(each) && each.isWorking; });
  auto unread = liveMembers(census_, [&](const Member& each) {
    return (isQuiet || isHit(each)) && each.hasUnreadInput();
  });
  if (!unread.empty()) cut_ = {.members = std::move(unread), .leftInputUnread = true};
  if (!working.empty()) cut_ = {.members = std::move(working)};
}

}  // namespace procguard::policy
