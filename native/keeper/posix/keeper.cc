#include "keeper/posix/keeper.h"

#include <fcntl.h>

#include "keeper/posix/session.h"
#include "keeper/posix/sleep.h"
#include "keeper/posix/subreaper_holding.h"
#include "keeper/posix/tracking_holding.h"
#include "keeper/posix/warden.h"
#include "posix/kernel/channels.h"
#include "posix/kernel/standard_streams.h"
#include "posix/kernel/subreaper.h"

namespace procguard::keeper {
namespace {

namespace protocol = posix::protocol;
using Step = protocol::Failed::Step;

std::optional<protocol::Start> awaitRequest(posix::ControlSocket& host) {
  for (;;) {
    if (auto message = host.receive()) {
      auto* request = std::get_if<protocol::Start>(&*message);
      if (request == nullptr || request->version != protocol::kVersion) return std::nullopt;
      return std::move(*request);
    }
    if (host.isClosed()) return std::nullopt;
    host.await(os::Milliseconds(-1));
  }
}

int firstCommandDescriptor(const protocol::Start& request) {
  return protocol::kFirstOutputDescriptor + static_cast<int>(request.outputSlots.size());
}

int countInherited(const protocol::Start& request) {
  return firstCommandDescriptor(request) + static_cast<int>(request.hasDescriptor.size());
}

Inheritance takeInheritance(const protocol::Start& request) {
  const int count = countInherited(request);
  for (int ours = protocol::kControlDescriptor; ours < count; ++ours)
    fcntl(ours, F_SETFD, FD_CLOEXEC);
  Inheritance inherited{.outputs = Outputs(request)};
  if (request.hasBackstop) {
    inherited.backstop = posix::Backstop({posix::Descriptor(protocol::kBackstopDescriptor),
                                          posix::Descriptor(protocol::kBackstopDescriptor + 1)});
  }
  return inherited;
}

os::Result<os::Pid> launchCommand(const protocol::Start& request, const posix::Backstop& backstop,
                                  const Sleeper& sleeper) {
  posix::LaunchOptions how{
      .placement = request.placement,
      // In the host's session we would keep its group from counting as orphaned, and Ctrl-Z would
      // then stop it with no shell to continue it.
      .callerLeavesSession = posix::sharesSession(request.placement),
      .takesTerminal = request.hasPseudoTerminal,
      .announceTo = protocol::kControlDescriptor,
      .announcement = protocol::kForkedPrefix,
      .keepsInheritable = true,
      .formerlyIgnored = sleeper.formerlyIgnored(),
      .backstop = &backstop,
  };
  int next = firstCommandDescriptor(request);
  for (const uint8_t given : request.hasDescriptor) {
    how.descriptors.push_back(given != 0 ? next : posix::kNoDescriptor);
    ++next;
  }
  return posix::launch(request.command, how);
}

// Null if the command could not be started. Either way the host has been told.
std::unique_ptr<KeeperHolding> startCommand(protocol::Start& request,
                                            const posix::Backstop& backstop, const Sleeper& sleeper,
                                            posix::ControlSocket& host, posix::TreeTerms& terms) {
  const bool hasOwnSession = request.placement == posix::Placement::OwnSession;
  const os::Pid bornInto = getsid(0);
  if (request.placement == posix::Placement::Foreground)
    leadSession(firstCommandDescriptor(request));
  std::optional<Trail> trail;
  if (!posix::becomeSubreaper()) {
    trail.emplace(request.command, request.placement, countInherited(request));
  }

  const auto pid = launchCommand(request, backstop, sleeper);
  // We hold neither the command's pipes nor anything else that the host left open.
  if (trail) {
    trail->closeOtherDescriptorsFrom(firstCommandDescriptor(request));
  } else {
    posix::closeDescriptorsFrom(firstCommandDescriptor(request));
  }
  if (!pid) {
    const bool inCwd = std::string_view(pid.error().call) == os::kCwdStep;
    host.send(protocol::Failed{pid.error().code, inCwd ? Step::Cwd : Step::Command});
    return nullptr;
  }
  const posix::Leader leader = posix::describeLeader(*pid, request.command);
  host.send(protocol::Started{leader, trail ? trail->mark() : ""});
  terms.leader = leader.process;
  terms.leadersSession = hasOwnSession ? *pid : bornInto;

  if (trail) return std::make_unique<TrackingHolding>(leader.process, std::move(*trail));
  return std::make_unique<SubreaperHolding>(*pid, !posix::sharesSession(request.placement));
}

}  // namespace

int runKeeper() {
  Sleeper sleeper;
  sleeper.wakeOn(SIGCHLD);
  sleeper.wakeOn(SIGCONT);
  // By surviving the SIGTERM of an enclosing tree, we see to it that ours is asked only by us.
  sleeper.wakeOn(SIGTERM);
  sleeper.blockReserved();
  posix::continueOnParentExit();

  // Never destroyed: to the host, the end of this socket means that we are exiting.
  static auto& host = *new posix::ControlSocket(posix::Descriptor(protocol::kControlDescriptor));
  std::optional<protocol::Start> request = awaitRequest(host);
  if (!request) {
    constexpr std::string_view kNote = "procguard-keeper is started by the procguard library\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kNote.data(), kNote.size());
    host.send(protocol::Failed{-EPROTO, Step::Keeper});
    return 2;
  }
  Inheritance inherited = takeInheritance(*request);
  const bool hasInput = !request->hasDescriptor.empty() && request->hasDescriptor[0] != 0;
  posix::TreeTerms terms{
      .policy = request->policy,
      .requested = posix::Clock::now(),
      .leadersInput = hasInput ? posix::pipeIdOf(firstCommandDescriptor(*request)) : 0,
      .hasPseudoTerminal = request->hasPseudoTerminal};
  const std::unique_ptr<KeeperHolding> tree =
      startCommand(*request, inherited.backstop, sleeper, host, terms);
  if (!tree) return 1;
  // A working directory keeps its file system from being unmounted.
  [[maybe_unused]] const int moved = chdir("/");

  Warden warden(*tree, std::move(terms), host, *request, std::move(inherited));
  request.reset();
  warden.run(sleeper);
  return 0;
}

}  // namespace procguard::keeper
