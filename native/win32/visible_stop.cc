// Nothing can be asked of a process whose console is not ours, and nothing can be suspended. So any
// signal that Windows can send terminates, and the order makes no difference.
#include "os/visible_stop.h"

#include <algorithm>
#include <utility>

#include "common/visible_tree.h"
#include "win32/errors.h"
#include "win32/orphans.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::os {
namespace {

constexpr Milliseconds kStepInterval{25};
// How long the terminated have to disappear.
constexpr Milliseconds kTerminationWait{5000};

class TerminatingStop final : public VisibleStop {
  using Clock = std::chrono::steady_clock;

 public:
  TerminatingStop(const Targets& targets, const StopRequest& request)
      : tree_(targets), request_(request) {}

  Step advance() override {
    if (!std::exchange(hasBegun_, true)) begin();
    tree_.refreshIfDue();
    const VisibleTree::Known* awaited = firstThatMayExit();
    // A signal that Windows does not have is refused by all, and SIGKILL then comes at once.
    if (isKilling_ || awaited == nullptr || Clock::now() >= due_) {
      if (!isKilling_) tree_.refresh();
      do {
        send(win32::kSigKill, true);
        // Only now, since the time that sending took was not theirs to disappear in.
        if (!std::exchange(isKilling_, true)) due_ = Clock::now() + kTerminationWait;
        awaited = firstThatMayExit();
      } while (takeInOrphans() && Clock::now() < due_);
    }
    if (awaited == nullptr || (isKilling_ && Clock::now() >= due_)) {
      pinned_.clear();
      return {.report = tree_.report()};
    }
    const Milliseconds left = std::chrono::ceil<Milliseconds>(due_ - Clock::now());
    return {.pause = std::clamp(left, Milliseconds(0), kStepInterval),
            .awaited = awaited->row.ref()};
  }

 private:
  const VisibleTree::Known* firstThatMayExit() {
    return tree_.firstAlive([](const auto& member) { return !member.refuses(); });
  }

  void begin() {
    tree_.refresh();
    if (request_.signal == win32::kSigKill || request_.gracePeriod.count() == 0) return;
    send(request_.signal, false);
    due_ = Clock::now() + request_.gracePeriod;
  }

  void send(int signal, bool kills) {
    if (tree_.withDescendants()) pinMembers();
    tree_.signalAll(signal, kills);
  }

  void pinMembers() {
    for (const VisibleTree::Known& member : tree_.members()) {
      if (pinned_.contains(member.row.pid)) continue;
      if (auto process = win32::openProcess(member.row.ref())) {
        pinned_[member.row.pid] = {.process = member.row.ref(),
                                   .handle = win32::share(std::move(*process))};
      }
    }
  }

  // A member can start a child between our last look and its own end. Returns whether one had.
  bool takeInOrphans() {
    if (pinned_.empty()) return false;
    const auto table = win32::listWithParents(pinned_);
    if (!table) {
      tree_.doubt("Cannot read the process table");
      return false;
    }
    bool found = false;
    for (const ProcessRow& row : *table) {
      if (pinned_.contains(row.ppid) && tree_.takeIn(row)) found = true;
    }
    if (found) tree_.refresh();
    return found;
  }

  VisibleTree tree_;
  // Everybody who has been signalled, until the stop is over.
  win32::PinnedParents pinned_;
  const StopRequest request_;
  // When killing begins, and then when it is given up.
  Clock::time_point due_;
  bool hasBegun_ = false;
  bool isKilling_ = false;
};

}  // namespace

bool isRefusal(Error error) {
  return error.code == win32::kNotPermitted || error.code == win32::kNotImplemented;
}

std::unique_ptr<VisibleStop> VisibleStop::create(const Targets& targets,
                                                 const StopRequest& request) {
  return std::make_unique<TerminatingStop>(targets, request);
}

Broadcast signalVisibleTree(const ProcessRef& root, int signal) {
  VisibleTree tree({.seeds = {{root, ""}}, .withDescendants = true});
  tree.refresh();
  tree.signalAll(signal, false);
  return tree.broadcast();
}

}  // namespace procguard::os
