// A silence, counted only as far as it was watched. Whoever was held up has stale news, and a
// machine that held it up may have held up the writers too. So the wall clock alone proves nothing:
// there are several looks, and a late one counts for no more than one on time.
#pragma once

#include <algorithm>
#include <chrono>

namespace procguard {

class Silence {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  Silence(Duration length, Time now) : length_(length), brokenAt_(now), countedUntil_(now) {}

  void breakAt(Time when) {
    if (when <= brokenAt_) return;
    brokenAt_ = countedUntil_ = when;
    counted_ = {};
  }

  // It is still unbroken. `excused` is time since the last look in which a writer could not run.
  void look(Time now, Duration excused = {}) {
    if (now < countedUntil_) return;
    counted_ += std::max(std::min(now - countedUntil_, pause()) - excused, Duration());
    countedUntil_ = now;
  }

  Time brokenAt() const { return brokenAt_; }
  Time nextLook() const { return countedUntil_ + pause(); }
  bool hasLasted() const { return counted_ >= length_; }

 private:
  static constexpr int kFewestLooks = 4;
  // Or excuses that leave a remainder would bring ever shorter pauses.
  static constexpr int kMostLooksPerLength = 16;

  Duration pause() const {
    return std::clamp(length_ - counted_, length_ / kMostLooksPerLength, length_ / kFewestLooks);
  }

  Duration length_;
  Time brokenAt_;
  Time countedUntil_;
  Duration counted_{};
};

}  // namespace procguard
