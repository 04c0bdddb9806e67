#include "posix/meter/peak_pacing.h"

#include <algorithm>

namespace procguard::posix {
namespace {

constexpr int kRestPerCheck = 300;
constexpr int kRestPerUpdate = 700;
constexpr Milliseconds kLongestSavedRest{10'000};
constexpr Milliseconds kLongestSlope{2000};
constexpr Milliseconds kIdlePause{1000};

}  // namespace

bool PeakPacing::allowsMeasure(bool mayHaveRisen, bool isRising) {
  const auto now = Clock::now();
  const auto since = mayHaveRisenSince_.value_or(now);
  // A measure that is spent on the slope would be missing at the top.
  const bool waits = now < restedAt_ || (isRising && now < since + kLongestSlope);
  mayHaveRisenSince_ = mayHaveRisen && waits ? std::optional(since) : std::nullopt;
  return mayHaveRisen && !waits;
}

Milliseconds PeakPacing::pauseAfter(const Activity& activity, CpuTime costOfCheck) {
  restedAt_ = std::max(restedAt_, Clock::now() - kLongestSavedRest) + costOfCheck * kRestPerCheck;
  pause_ = activity.hasRun ? kShortestPause : std::min(pause_ * 2, kIdlePause);
  return std::max(pause_, std::chrono::ceil<Milliseconds>(activity.costOfUpdates * kRestPerUpdate));
}

}  // namespace procguard::posix
