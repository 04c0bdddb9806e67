#include "posix/host/exit_watch.h"

#include <mutex>

#include "posix/host/event_thread.h"
#include "posix/kernel/process_queries.h"
#include "posix/sys/clock.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kLongestExitPoll{100};

class ExitWatch : public std::enable_shared_from_this<ExitWatch> {
 public:
  ExitWatch(std::function<bool()> check, std::function<void()> callback)
      : hasExited_(std::move(check)), callback_(std::move(callback)) {}

  void start(const os::ProcessRef& process) {
    const std::lock_guard lock(mutex_);
    if (auto opened = openExitDescriptor(process)) {
      descriptor_ = std::move(*opened);
      auto watch = whenReady(descriptor_.get(), Readiness::Readable,
                             [self = shared_from_this()] { self->fire(); });
      if (watch) pending_ = std::move(*watch);
    }
    if (!pending_) pollAfter(Milliseconds(0));
  }

  // Returns the callback, unless it has already been taken.
  std::function<void()> cancel() {
    const std::lock_guard lock(mutex_);
    pending_.reset();
    descriptor_.reset();
    return std::exchange(callback_, nullptr);
  }

 private:
  void fire() {
    if (const auto callback = cancel()) callback();
  }

  void poll() {
    if (hasExited_()) return fire();
    const std::lock_guard lock(mutex_);
    if (callback_) pollAfter(backoff_.next(kLongestExitPoll));
  }

  void pollAfter(Milliseconds pause) {
    pending_ = os::after(pause, [self = shared_from_this()] { self->poll(); });
  }

  std::mutex mutex_;
  const std::function<bool()> hasExited_;
  std::function<void()> callback_;
  Descriptor descriptor_;
  std::unique_ptr<os::Subscription> pending_;
  Backoff backoff_;
};

class ExitSubscription final : public os::Subscription {
 public:
  explicit ExitSubscription(std::shared_ptr<ExitWatch> watch) : watch_(std::move(watch)) {}
  ~ExitSubscription() override { watch_->cancel(); }

 private:
  std::shared_ptr<ExitWatch> watch_;
};

}  // namespace

std::unique_ptr<os::Subscription> watchExit(const os::ProcessRef& process,
                                            std::function<bool()> check,
                                            std::function<void()> callback) {
  auto watch = std::make_shared<ExitWatch>(std::move(check), std::move(callback));
  watch->start(process);
  return std::make_unique<ExitSubscription>(std::move(watch));
}

}  // namespace procguard::posix

namespace procguard::os {

std::unique_ptr<Subscription> onExit(const ProcessRef& process, std::function<void()> callback) {
  return posix::watchExit(
      process, [process] { return hasExited(process); }, std::move(callback));
}

}  // namespace procguard::os
