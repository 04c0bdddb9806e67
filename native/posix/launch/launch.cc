#include "posix/launch/launch.h"

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "os/process_table.h"
#include "posix/kernel/channels.h"
#include "posix/launch/exec_plan.h"
#include "posix/launch/launch_methods.h"
#include "posix/launch/search_path.h"
#include "posix/sys/blocked_signals.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

os::Result<os::Pid> startChild(ExecPlan& plan, bool shareMemory) {
  const BlockedSignals noHandlerRunsInTheChild;
  const os::Pid child = forkToRun(plan, shareMemory);
  if (child < 0) return lastError("fork");
  plan.noteChild(child);
  return child;
}

// While it lasts, the child is unreaped, and an interruption kills it.
class StallBreaker {
 public:
  StallBreaker(os::StartControl* control, const ExecPlan& plan) : control_(control) {
    if (control_ == nullptr) return;
    control_->onInterrupt([this, &plan] {
      const os::Pid child = plan.child();
      if (child > 1 && kill(child, SIGKILL) == 0) killed_ = true;
    });
  }
  StallBreaker(const StallBreaker&) = delete;
  StallBreaker& operator=(const StallBreaker&) = delete;
  ~StallBreaker() { finish(); }

  // Whether it has killed the child.
  bool finish() {
    if (control_ != nullptr) std::exchange(control_, nullptr)->onInterrupt(nullptr);
    return killed_;
  }

 private:
  os::StartControl* control_;
  bool killed_ = false;
};

// A child that has already exited no longer says what it ran.
std::string findExecutable(const os::Command& command) {
  for (std::string path : candidatePaths(command)) {
    if (!path.starts_with('/') && !command.cwd.empty()) path.insert(0, command.cwd + "/");
    std::array<char, PATH_MAX> real{};
    if (access(path.c_str(), X_OK) == 0 && realpath(path.c_str(), real.data()) != nullptr) {
      return real.data();
    }
  }
  return command.file;
}

}  // namespace

os::Result<os::Pid> launch(const os::Command& command, const LaunchOptions& how) {
  if (const auto child = launchWithoutFork(command, how)) return *child;
  auto failures = makePipe();
  if (!failures) return failures.error();
  auto gate = how.callerLeavesSession ? makeSocketPair() : DescriptorPair();
  if (!gate) return gate.error();

  ExecPlan plan(command, how, failures->second.get(), *gate);
  // Changing user in shared memory would mark the caller as not dumpable.
  const bool shareMemory = !how.callerLeavesSession && !command.uid && !command.gid;
  StallBreaker breaker(how.control, plan);
  const auto child = startChild(plan, shareMemory);
  if (!child) return child;
  if (how.isHostsCommand()) how.control->noteInherited();
  failures->second.reset();
  if (how.callerLeavesSession) plan.leaveSession();

  // The pipe closes only after the new image is in place, which is later than vfork returns.
  ExecFailure failure;
  const auto readFailure = [&] { return read(failures->first.get(), &failure, sizeof failure); };
  const bool failed = retryInterrupted(readFailure) > 0;
  const bool killed = breaker.finish();
  if (!failed && !killed) return child;
  // It may have got through just before.
  if (killed && !sharesSession(how.placement)) kill(-*child, SIGKILL);
  reap(*child);
  if (killed) return os::Error{os::kCancelled, os::kCancelStep};
  return os::Error{-failure.error, failure.inChdir ? os::kCwdStep : "execve"};
}

Leader describeLeader(os::Pid child, const os::Command& command) {
  const auto row = os::readProcess(child, os::Detail::Identity);
  const bool hasImage = row && row->image && !row->image->path.empty();
  return {row ? row->ref() : os::ProcessRef{.pid = child},
          hasImage ? *row->image : os::Image{.path = findExecutable(command)}};
}

}  // namespace procguard::posix
