#include "os/visible_stop.h"

#include <csignal>
#include <utility>

#include "posix/host/visible_members.h"

namespace procguard::os {
namespace {

class DrivenStop final : public VisibleStop {
 public:
  DrivenStop(const Targets& targets, const StopRequest& request)
      : tree_(targets), driver_(members_, termsOf(targets)) {
    driver_.stop(request);
  }

  Step advance() override {
    // There is nothing to wait for if no stop can begin.
    if (!std::exchange(hasBegun_, true) && members_.allRefuse()) return {.report = tree_.report()};
    TreeUpdate update;
    driver_.advance(update);
    if (update.end) return {.report = tree_.report()};
    tree_.refreshIfDue();
    const ProcessRow* awaited = tree_.firstAlive();
    if (awaited == nullptr) return {.report = tree_.report()};
    return {.pause = driver_.nextWake().value_or(Milliseconds(0)), .awaited = awaited->ref()};
  }

 private:
  VisibleTree tree_;
  posix::VisibleMembers members_{tree_};
  LifeDriver driver_;
  bool hasBegun_ = false;
};

}  // namespace

bool isRefusal(Error error) {
  return error.code == -EPERM || error.code == -EACCES;
}

std::unique_ptr<VisibleStop> VisibleStop::create(const Targets& targets,
                                                 const StopRequest& request) {
  return std::make_unique<DrivenStop>(targets, request);
}

Broadcast signalVisibleTree(const ProcessRef& root, int signal) {
  VisibleTree tree({.seeds = {{root, ""}}, .withDescendants = true});
  if (signal == SIGKILL) {
    posix::VisibleMembers(tree).signalAll({SIGKILL});
  } else {
    // A tree that survives the signal would notice having been suspended.
    tree.refresh();
    tree.signal(tree.members(), signal, false);
  }
  return tree.broadcast();
}

}  // namespace procguard::os
