// Nothing can be asked of a process whose console is not ours, and nothing can be suspended. So any
// signal that Windows can send terminates, and the order makes no difference.
#include "os/visible_stop.h"

#include "common/visible_tree.h"
#include "win32/errors.h"
#include "win32/orphans.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::os {
namespace {

policy::Terms patientTermsOf(const Targets& targets) {
  policy::Terms terms = termsOf(targets);
  terms.patience = policy::kPatienceOnWindows;
  return terms;
}

class TerminatingStop final : public VisibleStop, private Members {
 public:
  TerminatingStop(const Targets& targets, StopRequest request)
      : tree_(targets), driver_(*this, patientTermsOf(targets)) {
    request.order = StopOrder::Together;
    driver_.stop(request);
  }

  Step advance() override {
    for (;;) {
      tree_.refreshIfDue();
      // A signal that Windows does not have is refused by all, and SIGKILL then comes at once.
      const bool isLastResort = firstThatMayExit() == nullptr;
      if (isLastResort) driver_.stop({kKill});
      TreeUpdate update;
      driver_.advance(update);
      const ProcessRow* awaited = update.end ? nullptr : firstThatMayExit();
      if (awaited != nullptr) {
        return {.pause = driver_.nextWake().value_or(Milliseconds(0)), .awaited = awaited->ref()};
      }
      if (!update.end && !isLastResort) continue;
      pinned_.clear();
      return {.report = tree_.report()};
    }
  }

 private:
  bool isEmpty() override { return tree_.firstAlive() == nullptr && !takeInOrphans(); }

  Result<Rows> list() override {
    tree_.refresh();
    return tree_.members();
  }

  Rows descendantsOf(const ProcessRef&) override { return {}; }

  Rows signalAll(Signals signals) override {
    tree_.refresh();
    if (tree_.withDescendants()) pinMembers();
    tree_.signal(tree_.members(), *signals.begin(), *signals.begin() == kKill);
    return tree_.members();
  }

  Rows killSome() override { return takeInOrphans() ? signalAll({kKill}) : Rows(); }

  const ProcessRow* firstThatMayExit() {
    return tree_.firstAlive([this](const ProcessRow& member) { return !tree_.refuses(member); });
  }

  void pinMembers() {
    for (const ProcessRow& member : tree_.members()) {
      if (pinned_.contains(member.pid)) continue;
      if (auto process = win32::openProcess(member.ref())) {
        pinned_[member.pid] = {.process = member.ref(),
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
    return found;
  }

  VisibleTree tree_;
  // Everybody who has been signalled, until the stop is over.
  win32::PinnedParents pinned_;
  LifeDriver driver_;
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
  tree.signal(tree.members(), signal, false);
  return tree.broadcast();
}

}  // namespace procguard::os
