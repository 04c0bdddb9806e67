#include <algorithm>

#include "os/thread.h"
#include "os/tree.h"
#include "win32/job_tree.h"
#include "win32/launch.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::os {
namespace {

// The thread holds no job, so that it cannot keep a tree from ending.
Status resumeWhenConnected(const win32::Launched& child, std::vector<win32::SharedHandle> pipes) {
  return startThread([child, pipes = std::move(pipes)] {
    const auto isOurs = [](const win32::SharedHandle& end) { return win32::awaitHost(end->get()); };
    if (std::ranges::all_of(pipes, isOurs)) {
      child.resume();
    } else {
      TerminateProcess(child.process->get(), ERROR_PIPE_BUSY);
    }
  });
}

// CreateProcess can stall for a minute on a share that has gone away.
Result<win32::Launched> launchUnlessInterrupted(const Command& command,
                                                const win32::LaunchOptions& options,
                                                StartControl& control) {
  const Error cancelled{kCancelled, kCancelStep};
  control.onInterrupt([thread = win32::share(win32::duplicate(GetCurrentThread()))] {
    CancelSynchronousIo(thread->get());
  });
  auto child = control.isInterrupted() ? cancelled : win32::launch(command, options);
  control.onInterrupt(nullptr);
  if (!control.isInterrupted()) return child;
  if (child) TerminateProcess(child->process->get(), win32::kTerminatedCode);
  return cancelled;
}

TreePolicy lessTimeSince(TreePolicy policy, std::chrono::steady_clock::time_point began) {
  const auto spent = std::chrono::floor<Milliseconds>(std::chrono::steady_clock::now() - began);
  Milliseconds& total = policy.deadlines.total;
  if (total.count() > 0) total = std::max(total - spent, Milliseconds{1});
  return policy;
}

}  // namespace

Result<StartedTree> startTree(const TreeRequest& request, std::shared_ptr<TreeSink> sink,
                              StartControl& control) {
  const auto began = std::chrono::steady_clock::now();
  if (const auto enforceable = win32::checkEnforceable(request.policy.caps); !enforceable) {
    return enforceable.error();
  }
  if (const auto started = startEventThread(); !started) return started.error();
  const auto job = win32::createJob();
  if (!job) return job.error();
  win32::ChildStdio stdio;
  if (const auto opened = stdio.open(request, sink); !opened) return opened.error();

  const DWORD console =
      request.pseudoTerminal ? 0 : win32::consoleFlags(request.shareTerminal, stdio.childEnds());
  const auto child = launchUnlessInterrupted(
      request.command, {(*job)->get(), stdio.childEnds(), stdio.pseudoConsole(), console, &control},
      control);
  if (!child) return child.error();
  // Read while it is suspended: the image of a process that has exited may be unreadable.
  const auto image = win32::imageOf(child->process->get());
  const win32::PinnedProcess leader = win32::pin(child->process);
  if (stdio.listening().empty()) {
    child->resume();
  } else if (const auto waiting = resumeWhenConnected(*child, stdio.listening()); !waiting) {
    return waiting.error();
  }

  const Pid group = console == CREATE_NEW_PROCESS_GROUP ? leader.process.pid : 0;
  const auto tree = win32::JobTree::start({
      .jobs = {*job},
      .leader = leader,
      .policy = lessTimeSince(request.policy, began),
      .interruption = {request.keeperPath, group},
      .captured = stdio.takeCaptured(),
      .sink = std::move(sink),
  });
  return StartedTree{tree, Containment::Tree, leader.process, image.value_or(Image{}),
                     stdio.takeHostPipes()};
}

}  // namespace procguard::os
