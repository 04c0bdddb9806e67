#include <algorithm>

#include "os/thread.h"
#include "os/tree.h"
#include "win32/job_tree.h"
#include "win32/launch.h"
#include "win32/process_queries.h"

namespace procguard::os {
namespace {

// The thread holds no job, so that it cannot keep a tree from ending.
Status resumeWhenConnected(const win32::Launched& child, std::vector<win32::SharedHandle> pipes) {
  return startThread([child, pipes = std::move(pipes)] {
    const auto isOurs = [](const win32::SharedHandle& end) { return win32::awaitHost(end->get()); };
    if (std::ranges::all_of(pipes, isOurs)) {
      ResumeThread(child.thread->get());
    } else {
      TerminateProcess(child.process->get(), ERROR_PIPE_BUSY);
    }
  });
}

}  // namespace

Result<StartedTree> startTree(const TreeRequest& request, std::shared_ptr<TreeSink> sink) {
  if (const auto started = startEventThread(); !started) return started.error();
  const auto job = win32::createJob();
  if (!job) return job.error();
  win32::ChildStdio stdio;
  if (const auto opened = stdio.open(request.stdio, sink); !opened) return opened.error();

  const DWORD console = win32::consoleFlags(request.shareTerminal, stdio.childEnds());
  const auto child = win32::launch(
      request.command,
      {.job = (*job)->get(), .stdio = stdio.childEnds(), .flags = console | CREATE_SUSPENDED});
  if (!child) return child.error();
  // Read while it is suspended: the image of a process that has exited may be unreadable.
  const auto image = win32::imageOf(child->process->get());
  if (stdio.listening().empty()) {
    ResumeThread(child->thread->get());
  } else if (const auto waiting = resumeWhenConnected(*child, stdio.listening()); !waiting) {
    return waiting.error();
  }

  const ProcessRef leader = win32::refOf(child->process->get());
  const auto tree = win32::JobTree::start({
      .jobs = {*job},
      .leader = child->process,
      .policy = request.policy,
      .interruption = {request.keeperPath, console == CREATE_NEW_PROCESS_GROUP ? leader.pid : 0},
      .captured = stdio.takeCaptured(),
      .sink = std::move(sink),
  });
  return StartedTree{tree, Containment::Tree, leader, image.value_or(Image{}),
                     stdio.takeHostPipes()};
}

}  // namespace procguard::os
