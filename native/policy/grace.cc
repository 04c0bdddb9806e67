#include "policy/grace.h"

#include <utility>

namespace procguard::policy {
namespace {

std::optional<Ms> exactGraceOf(const os::StopRequest& request) {
  return request.signal == os::kKill ? Ms(0) : request.gracePeriod;
}

}  // namespace

Duration longestGraceOf(const os::StopRequest& request) {
  return exactGraceOf(request).value_or(kDefaultGrace + kLongestGracePause);
}

void Grace::request(Time now, const os::StopRequest& request) {
  const std::optional<Ms> exact = exactGraceOf(request);
  const Duration length = exact.value_or(kDefaultGrace);
  std::optional<Countdown>& countdown = countdowns_[exact                  ? Exact
                                                    : request.awaitsLeader ? AfterLeader
                                                                           : Default];
  if (countdown && countdown->end <= now + length) return;
  countdown = {.end = now + length,
               .margin = std::min<Duration>(length / 2, kLongestLastCall),
               .judgedUntil = now,
               .pauseLeft = countdown ? countdown->pauseLeft : kLongestGracePause};
}

void Grace::observe(Time nextSurvey, bool someoneSaves, bool leaderLives) {
  for (const Kind kind : {Default, AfterLeader}) {
    std::optional<Countdown>& countdown = countdowns_[kind];
    if (!countdown || nextSurvey <= countdown->judgedUntil) continue;
    const Duration span = nextSurvey - std::exchange(countdown->judgedUntil, nextSurvey);
    if (!someoneSaves && !(kind == AfterLeader && leaderLives)) continue;
    const Duration pause = std::min(span, countdown->pauseLeft);
    countdown->end += pause;
    countdown->pauseLeft -= pause;
  }
}

Time Grace::end() const {
  Time first = Time::max();
  for (const auto& countdown : countdowns_) {
    if (countdown) first = std::min(first, countdown->end);
  }
  return first;
}

Time Grace::before(int shareOfMargin) const {
  Time first = Time::max();
  for (const auto& countdown : countdowns_) {
    if (countdown) first = std::min(first, countdown->end - countdown->margin / shareOfMargin);
  }
  return first;
}

}  // namespace procguard::policy
