// A silence, counted only as far as it was watched. Whoever was held up has stale news, and a
// machine that held it up may have held up the writers too. So the wall clock alone proves nothing:
// there are several looks, and a late one counts for no more than one on time.
#pragma once

#include <algorithm>

#include "policy/constants.h"

namespace procguard::policy {

class Silence {
 public:
  // `stride` is the time between two looks.
  Silence(Duration stride, Time now) : stride_(stride), brokenAt_(now), countedUntil_(now) {}

  void breakAt(Time when) {
    if (when <= brokenAt_) return;
    brokenAt_ = countedUntil_ = when;
    counted_ = {};
  }

  // It is still unbroken.
  void look(Time now) {
    if (now < countedUntil_) return;
    counted_ += std::min(now - countedUntil_, stride_);
    countedUntil_ = now;
  }

  Time nextLook() const { return countedUntil_ + stride_; }
  bool hasLasted(Duration length) const { return counted_ >= length; }

 private:
  Duration stride_;
  Time brokenAt_;
  Time countedUntil_;
  Duration counted_{};
};

}  // namespace procguard::policy
