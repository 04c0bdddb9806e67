#include "common/tree_start.h"

#include <algorithm>
#include <string_view>

#include "os/reaper.h"
#include "os/start_limits.h"
#include "os/thread.h"

namespace procguard {
namespace {

constexpr os::Milliseconds kStartTick{100};
// The kernel cannot always break off an exec.
constexpr os::Milliseconds kLongestBreak{500};

bool failedIn(const os::Result<os::StartedTree>& started, std::string_view step) {
  return !started && started.error().call == step;
}

}  // namespace

TreeStart::TreeStart(StartOrder order, std::shared_ptr<os::TreeSink> sink)
    : order_(std::move(order)), sink_(std::move(sink)) {
  const os::Milliseconds total = order_.request.policy.deadlines.totalOfStart();
  if (total.count() > 0) deadline_ = Clock::now() + total;
  // Here, since another thread might get to it only after the exit handlers have run.
  if (order_.request.containment != os::Containment::Tree) os::armReaper(order_.hasLibuv);
}

StartOutcome TreeStart::runHere() {
  const os::Status ready = os::startEventThread();
  return ready ? attempt() : StartOutcome{ready.error()};
}

// A new thread has what belongs to the caller's alone, such as its priority, processors and seccomp
// filter. One from a pool would not.
void TreeStart::runInBackground(Settle settle) {
  const os::Status ready = os::startEventThread();
  if (!ready) return settle({ready.error()});
  settle_ = std::move(settle);
  inBackground_ = true;
  if (!os::startThread([self = shared_from_this()] { self->attemptAndSettle(); })) {
    return attemptAndSettle();
  }
  control_.awaitInheritance();
}

void TreeStart::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
}

void TreeStart::attemptAndSettle() {
  const StartOutcome outcome = attempt();
  std::unique_lock lock(mutex_);
  if (settle(lock, outcome) || !outcome.started) return;
  // It got through after we had given up on it.
  outcome.started->tree->kill();
  for (const os::HostPipe& pipe : outcome.started->pipes) os::closeUnclaimed(pipe);
}

StartOutcome TreeStart::attempt() {
  std::unique_lock lock(mutex_);
  watch();
  lock.unlock();
  StartOutcome outcome = launch();
  lock.lock();
  isOver_ = true;
  timer_.reset();
  const bool gaveUp =
      !outcome.started && (interruptedAt_ || outcome.started.error().code == os::kTimedOut);
  return gaveUp ? givenUp() : outcome;
}

StartOutcome TreeStart::launch() {
  os::TreeRequest& request = order_.request;
  if (deadline_) {
    const auto left = std::chrono::ceil<os::Milliseconds>(*deadline_ - Clock::now());
    request.policy.deadlines.total = std::max(left, os::Milliseconds(1));
  }
  auto started = os::startTree(request, sink_, control_);
  const bool wantedKeeper = request.containment == os::Containment::Tree;
  // A second launch would inherit what the caller has changed since it went on.
  const bool mayFallBack = order_.mayFallBack && !(inBackground_ && control_.hasInherited());
  if (!wantedKeeper || !mayFallBack || !failedIn(started, os::kKeeperStep)) {
    return {std::move(started)};
  }
  request.containment = os::Containment::Group;
  os::armReaper(order_.hasLibuv);
  return {launch().started, started.error()};
}

void TreeStart::watch() {
  timer_ = os::after(kStartTick, [self = shared_from_this()] { self->tick(); });
}

void TreeStart::tick() {
  std::unique_lock lock(mutex_);
  if (isOver_) return;
  ranFor_ += kStartTick;
  const auto [shortest, longest] = os::startLimits();
  const bool isUnwanted = cancelled_ || isOverdue();
  if (!interruptedAt_ && ranFor_ >= (isUnwanted ? shortest : longest)) interruptedAt_ = ranFor_;
  // Again each time, since there may have been no child to kill yet.
  if (interruptedAt_) control_.interrupt();
  if (!interruptedAt_ || ranFor_ < *interruptedAt_ + kLongestBreak) return watch();
  timer_.reset();
  settle(lock, givenUp());
}

bool TreeStart::isOverdue() const {
  return deadline_ && Clock::now() >= *deadline_;
}

StartOutcome TreeStart::givenUp() const {
  if (!cancelled_ && !isOverdue()) return {os::Error{os::kTimedOut, "execve"}};
  return {.started = os::Error{os::kCancelled, os::kCancelStep}, .timedOut = isOverdue()};
}

// Gives up the lock. False if the start was settled before.
bool TreeStart::settle(std::unique_lock<std::mutex>& lock, const StartOutcome& outcome) {
  const Settle tell = std::exchange(settle_, nullptr);
  lock.unlock();
  control_.noteInherited();
  if (tell) tell(outcome);
  return static_cast<bool>(tell);
}

}  // namespace procguard
