// What other threads know of a start that is under way, and how they break off one that has
// stalled, as on a hung mount.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <utility>

namespace procguard::os {

class StartControl {
 public:
  void interrupt() {
    const std::lock_guard lock(mutex_);
    interrupted_ = true;
    if (breakOff_) breakOff_();
  }

  bool isInterrupted() {
    const std::lock_guard lock(mutex_);
    return interrupted_;
  }

  // What interrupt() does from now on. Once this has returned, the previous one is not running.
  void onInterrupt(std::function<void()> breakOff) {
    const std::lock_guard lock(mutex_);
    breakOff_ = std::move(breakOff);
  }

  // The start has its own copy of all that it takes from the host, such as its user, umask,
  // directory and descriptors. The host may now change them.
  void noteInherited() {
    noteInheritedQuietly();
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  // Async-signal-safe, for a child that shares our memory. It is noticed a little later.
  void noteInheritedQuietly() { inherited_ = true; }
  bool hasInherited() const { return inherited_; }

  void awaitInheritance() {
    constexpr std::chrono::milliseconds kLookAgain{5};
    std::unique_lock lock(mutex_);
    while (!inherited_) changed_.wait_for(lock, kLookAgain);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool interrupted_ = false;
  std::atomic<bool> inherited_{false};
  std::function<void()> breakOff_;
};

}  // namespace procguard::os
