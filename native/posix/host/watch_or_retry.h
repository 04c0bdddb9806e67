#pragma once

#include "posix/host/event_thread.h"

namespace procguard::posix {

// If the kernel refuses one more watch, `retry` runs from a timer and has to ask again.
inline std::unique_ptr<os::Subscription> watchOrRetry(int descriptor, Readiness readiness,
                                                      std::function<void()> onReady,
                                                      std::function<void()> retry) {
  constexpr os::Milliseconds kPause{10};
  auto watch = whenReady(descriptor, readiness, std::move(onReady));
  return watch ? std::move(*watch) : os::after(kPause, std::move(retry));
}

}  // namespace procguard::posix
