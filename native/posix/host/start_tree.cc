#include <sys/socket.h>

#include "os/features.h"
#include "os/tree.h"
#include "posix/host/direct_tree.h"
#include "posix/host/keeper_tree.h"
#include "posix/host/stdio_plan.h"
#include "posix/kernel/standard_streams.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kFailedKeeperWait{200};

void reapEventually(const std::shared_ptr<KeeperLink>& keeper) {
  if (peekExit(keeper->pid)) return reap(keeper->pid);
  keeper->wake();
  keeper->killLateCommand();
  auto timer = std::make_shared<std::unique_ptr<os::Subscription>>();
  *timer = os::after(kFailedKeeperWait, [keeper, timer] { reapEventually(keeper); });
}

// It exits at once, unless it hangs on the command's file system. Then it cleans up when it can.
void dismiss(KeeperLink keeper) {
  shutdown(keeper.socket.descriptor(), SHUT_WR);
  while (!keeper.socket.isClosed() && keeper.socket.await(kFailedKeeperWait)) {
    keeper.socket.flush();
    keeper.killLateCommand();
  }
  if (keeper.socket.isClosed()) return keeper.finish();
  reapEventually(std::make_shared<KeeperLink>(std::move(keeper)));
}

Placement placementUnderKeeper(const os::TreeRequest& request) {
  if (request.shareTerminal) return Placement::CallersGroup;
  return request.keeperLeadsSession ? Placement::Foreground : Placement::OwnSession;
}

os::Result<os::StartedTree> startKept(const os::TreeRequest& request, StdioPlan& stdio,
                                      TreeSurroundings around, os::StartControl& control) {
  protocol::Start start{.command = request.command,
                        .policy = request.policy,
                        .placement = placementUnderKeeper(request),
                        .hasPseudoTerminal = request.pseudoTerminal.has_value()};
  KeeperParts parts{request.keeperPath, stdio.forChild(), around.pipes->outputDescriptors(),
                    &control};
  start.outputSlots.resize(parts.outputs.size());
  for (uint8_t slot = STDOUT_FILENO; slot <= STDERR_FILENO && slot < request.stdio.size(); ++slot) {
    if (request.stdio[slot].kind != os::StdioSlot::Kind::Pipe) continue;
    start.pipeSlots.push_back(slot);
    // The keeper needs a read end once the host is dead, and could not make one then.
    if (canReopenPipes()) continue;
    start.outputSlots.push_back(slot);
    parts.outputs.push_back(stdio.hostEndOf(slot));
  }
  auto keeper = KeeperLink::launch(std::move(start), parts);
  if (!keeper) return keeper.error();
  stdio.closeChildEnds();
  keeper->backstop.shelve();
  auto started = keeper->awaitCommand(&control);
  if (!started) {
    dismiss(std::move(*keeper));
    return started.error();
  }
  const os::Pid keepersPid = keeper->pid;
  const auto tree =
      std::make_shared<KeeperTree>(std::move(around), std::move(*keeper), request.policy);
  tree->start();
  return os::StartedTree{.tree = tree,
                         .leader = started->leader.process,
                         .image = std::move(started->leader.image),
                         .keeper = keepersPid};
}

os::StartedTree hold(TreeSurroundings around, DirectLeader leader, Backstop backstop,
                     TreeTerms terms) {
  terms.leader = leader.process;
  backstop.shelve();
  const auto tree = std::make_shared<DirectTree>(std::move(around), leader, std::move(backstop),
                                                 std::move(terms));
  tree->start();
  return {tree, leader.leadsGroup ? os::Containment::Group : os::Containment::Walk, leader.process};
}

os::Result<os::StartedTree> startDirect(const os::TreeRequest& request, StdioPlan& stdio,
                                        TreeSurroundings around, os::StartControl& control) {
  const bool leadsGroup = !request.shareTerminal;
  // With neither a group nor a table to walk, nothing could be guarded.
  if (!leadsGroup && !os::features().processTable) return os::Error{-ENOSYS, "listProcesses"};
  auto backstop = Backstop::make();
  if (!backstop) return backstop.error();
  TreeTerms terms{.policy = request.policy,
                  .requested = Clock::now(),
                  .leadersInput = stdio.forChild().empty() ? 0 : pipeIdOf(stdio.forChild().front()),
                  .hasPseudoTerminal = request.pseudoTerminal.has_value()};

  const PendingEntry untilRegistered;
  if (untilRegistered.isRefused()) return os::Error{-ECANCELED, "fork"};
  const auto pid = launch(
      request.command, {.descriptors = stdio.forChild(),
                        .placement = leadsGroup ? Placement::OwnSession : Placement::CallersGroup,
                        .takesTerminal = terms.hasPseudoTerminal,
                        .backstop = &*backstop,
                        .control = &control});
  if (!pid) return pid.error();
  stdio.closeChildEnds();
  Leader leader = describeLeader(*pid, request.command);
  terms.leadersSession = leadsGroup ? *pid : getsid(0);
  os::StartedTree started = hold(std::move(around), {leader.process, true, leadsGroup},
                                 std::move(*backstop), std::move(terms));
  started.image = std::move(leader.image);
  return started;
}

// An id means the adopted group only if its leader still has it afterwards.
Backstop backstopForGroupOf(const os::ProcessRef& leader, Backstop backstop) {
  backstop.aimAt(leader.pid, true);
  if (!readAgain(leader)) backstop.disarm();
  return backstop;
}

}  // namespace
}  // namespace procguard::posix

namespace procguard::os {

Result<StartedTree> startTree(const TreeRequest& request, std::shared_ptr<TreeSink> sink,
                              StartControl& control) {
  const Status ready = startEventThread();
  if (!ready) return ready.error();
  const auto pipes = std::make_shared<posix::CapturedPipes>(sink);
  auto stdio = posix::StdioPlan::make(request, *pipes);
  if (!stdio) return stdio.error();

  if (request.policy.leftovers == Leftovers::Release) pipes->relayLeftoversBy(request.keeperPath);
  posix::TreeSurroundings around{std::move(sink), pipes};
  if (request.shareTerminal && !request.leaveTerminal)
    around.terminal = posix::SavedTerminal::save();
  const auto start =
      request.containment == Containment::Tree ? posix::startKept : posix::startDirect;
  auto started = start(request, *stdio, std::move(around), control);
  if (!started) return started;
  pipes->start();
  started->pipes = stdio->takeHostPipes();
  started->terminal = stdio->terminal();
  return started;
}

Result<StartedTree> adoptTree(const ProcessRef& leader, const TreePolicy& policy,
                              const std::string&, std::shared_ptr<TreeSink> sink) {
  if (leader.pid <= 1 || leader.pid == getpid() || leader.pid == getpgrp()) {
    return Error{-EINVAL, "adopt"};
  }
  const Status ready = startEventThread();
  if (!ready) return ready.error();
  const auto row = readAgain(leader);
  if (!row) return row.error();
  const auto pipes = std::make_shared<posix::CapturedPipes>(sink);
  const bool leadsGroup = row->pgid == row->pid;
  auto backstop = leadsGroup ? posix::Backstop::make() : posix::Backstop();
  if (!backstop) return backstop.error();
  const auto input = readFacts(row->ref(), {.isGlance = true}).input;
  return posix::hold({std::move(sink), pipes}, {row->ref(), false, leadsGroup},
                     posix::backstopForGroupOf(row->ref(), std::move(*backstop)),
                     {.policy = policy,
                      .requested = posix::Clock::now(),
                      .leadersSession = row->sid.value_or(0),
                      .leadersInput = input ? input->id : 0});
}

}  // namespace procguard::os
