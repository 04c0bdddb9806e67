// One attempt to start a tree. It can be cancelled, and if it stalls it holds up nothing else.
#pragma once

#include <memory>
#include <mutex>

#include "os/tree.h"

namespace procguard {

struct StartOrder {
  os::TreeRequest request;
  // To a group, if the keeper cannot run.
  bool mayFallBack = false;
  // As os::armReaper takes it.
  bool hasLibuv = false;
};

struct StartOutcome {
  // Fails in os::kCancelStep if a stop or the total deadline came first.
  os::Result<os::StartedTree> started;
  // Why the tree has no keeper, although one was wanted.
  std::optional<os::Error> keeperFailure;
  bool timedOut = false;
};

class TreeStart : public std::enable_shared_from_this<TreeStart> {
 public:
  using Settle = std::function<void(const StartOutcome&)>;

  TreeStart(StartOrder order, std::shared_ptr<os::TreeSink> sink);

  StartOutcome runHere();
  // Returns once the start has inherited the caller's state, and waits for the exec on another
  // thread. `settle` is called once, on any thread, even if the attempt never returns.
  void runInBackground(Settle settle);
  // The start is broken off if it stalls. Otherwise it succeeds, and the tree is the caller's to
  // stop.
  void cancel();

 private:
  using Clock = std::chrono::steady_clock;

  void attemptAndSettle();
  StartOutcome attempt();
  StartOutcome launch();
  void watch();
  void tick();
  bool isOverdue() const;
  StartOutcome givenUp() const;
  bool settle(std::unique_lock<std::mutex>& lock, const StartOutcome& outcome);

  StartOrder order_;
  const std::shared_ptr<os::TreeSink> sink_;
  std::optional<Clock::time_point> deadline_;
  bool inBackground_ = false;
  os::StartControl control_;

  std::mutex mutex_;
  bool isOver_ = false;
  Settle settle_;
  bool cancelled_ = false;
  // Counted in ticks, so that time spent suspended does not make a start look stalled.
  os::Milliseconds ranFor_{0};
  std::optional<os::Milliseconds> interruptedAt_;
  std::unique_ptr<os::Subscription> timer_;
};

}  // namespace procguard
