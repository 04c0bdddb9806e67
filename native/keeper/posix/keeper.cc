#include "keeper/posix/keeper.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "keeper/posix/sleep.h"
#include "keeper/posix/subreaped_members.h"
#include "keeper/posix/tracked_members.h"
#include "keeper/posix/warden.h"
#include "posix/kernel/channels.h"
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
  return protocol::kFirstOutputDescriptor + static_cast<int>(request.outputCount);
}

int countInherited(const protocol::Start& request) {
  return firstCommandDescriptor(request) + static_cast<int>(request.hasDescriptor.size());
}

Inheritance takeInheritance(const protocol::Start& request) {
  const int count = countInherited(request);
  for (int ours = protocol::kControlDescriptor; ours < count; ++ours)
    fcntl(ours, F_SETFD, FD_CLOEXEC);
  Inheritance inherited;
  if (request.hasBackstop) {
    inherited.backstop = posix::Backstop({posix::Descriptor(protocol::kBackstopDescriptor),
                                          posix::Descriptor(protocol::kBackstopDescriptor + 1)});
  }
  for (int next = protocol::kFirstOutputDescriptor; next < firstCommandDescriptor(request);
       ++next) {
    inherited.outputs.emplace_back(next);
  }
  for (size_t slot = STDOUT_FILENO; slot <= STDERR_FILENO; ++slot) {
    struct stat file {};
    const bool isGiven = slot < request.hasDescriptor.size() && request.hasDescriptor[slot] != 0;
    if (isGiven && fstat(firstCommandDescriptor(request) + static_cast<int>(slot), &file) == 0 &&
        S_ISFIFO(file.st_mode)) {
      inherited.outputPipes.push_back(file.st_ino);
    }
  }
  return inherited;
}

os::Result<os::Pid> launchCommand(const protocol::Start& request, const posix::Backstop& backstop,
                                  const Sleeper& sleeper) {
  posix::LaunchOptions how{
      .placement = request.placement,
      // In the host's session we would keep its group from counting as orphaned, and Ctrl-Z would
      // then stop it with no shell to continue it.
      .callerLeavesSession = request.placement != posix::Placement::OwnSession,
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
std::unique_ptr<KeptMembers> startCommand(protocol::Start& request, const posix::Backstop& backstop,
                                          const Sleeper& sleeper, posix::ControlSocket& host,
                                          posix::TreeTerms& terms) {
  const bool hasOwnSession = request.placement == posix::Placement::OwnSession;
  const os::Pid bornInto = getsid(0);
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

  if (!trail) return std::make_unique<SubreapedMembers>(*pid, hasOwnSession);
  return std::make_unique<TrackedMembers>(leader.process, std::move(*trail));
}

}  // namespace

int runKeeper() {
  Sleeper sleeper;
  sleeper.wakeOn(SIGCHLD);
  sleeper.wakeOn(SIGCONT);
  // With a handler, we shield our tree from the SIGTERM of an enclosing one, and it gets ours
  // alone.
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
  posix::TreeTerms terms{.policy = request->policy,
                         .requested = posix::Clock::now(),
                         .hasPseudoTerminal = request->hasPseudoTerminal};
  const std::unique_ptr<KeptMembers> tree =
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
