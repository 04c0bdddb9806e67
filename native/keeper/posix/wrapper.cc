#include "keeper/posix/wrapper.h"

#include <fcntl.h>

#include <algorithm>

#include "common/wrap_report.h"
#include "keeper/posix/stand_in.h"
#include "keeper/posix/wrapper_messages.h"
#include "os/process_table.h"
#include "os/start_limits.h"
#include "posix/sys/liveness.h"

namespace procguard::keeper {
namespace {

// The spawner is free to put something else in argv[0].
std::string ownPath(const char* argv0) {
  const auto self = os::readProcess(getpid(), os::Detail::Identity);
  return self && self->image ? self->image->path : argv0;
}

std::vector<int> inheritedDescriptors() {
  // Moving them into place takes as many free numbers again.
  const long count = std::clamp(sysconf(_SC_OPEN_MAX) / 2, 256L, 1024L);
  std::vector<int> descriptors(STDERR_FILENO + 1, posix::kNoDescriptor);
  for (int descriptor = 0; descriptor < count; ++descriptor) {
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) continue;
    descriptors.resize(std::max<size_t>(descriptors.size(), descriptor + 1), posix::kNoDescriptor);
    descriptors[descriptor] = descriptor;
  }
  return descriptors;
}

// The spawner must see the end of a pipe when the command closes it. A terminal we keep: its
// master reads as hung up once nobody has it open, and the spawner would then hang us up.
void letGo(const std::vector<int>& descriptors, int kept) {
  for (const int descriptor : descriptors) {
    if (descriptor == posix::kNoDescriptor || descriptor == kept) continue;
    if (isatty(descriptor) == 0) close(descriptor);
  }
  [[maybe_unused]] const int moved = chdir("/");
}

posix::protocol::Start toRequest(const WrapArguments& given, char** env) {
  posix::protocol::Start request{
      .command = {.file = given.command.front(), .argv = given.command, .transparent = true},
      .policy = given.policy,
      .owner = given.host};
  for (char** entry = env; *entry != nullptr; ++entry) request.command.env.emplace_back(*entry);
  if (!given.run.ownSession) {
    const bool leadsSession = getsid(0) == getpid();
    request.placement = leadsSession ? posix::Placement::OwnGroup : posix::Placement::CallersGroup;
  }
  return request;
}

// Empty if there is somebody to run the command for.
std::string refusalOf(const WrapArguments& given) {
  const std::optional<os::Pid> parent = given.run.parent;
  const bool hasLeft = (parent && *parent != getppid()) || (given.host && hasExited(*given.host));
  if (!hasLeft) return {};
  return parent ? "the process that started procguard is gone"
                : "the process that called wrap() is gone";
}

int failToStart(os::Error error, const WrapArguments& given, const os::Command& command,
                int notes) {
  const os::Milliseconds timeout = given.policy.deadlines.total;
  if (error.code == os::kTimedOut && timeout.count() > 0 && timeout <= os::startLimits().longest) {
    if (given.reporting == Reporting::All) say(notes, describeTimeout(given));
    return kDeadlinePassed;
  }
  const StartFailure failure = describeStartFailure(error, command);
  say(notes, failure.message);
  return failure.status;
}

}  // namespace

int runWrapper(std::span<char*> arguments, char** env) {
  Sleeper sleeper;
  const std::vector<int> descriptors = inheritedDescriptors();
  const int stderrIfOpen = descriptors[STDERR_FILENO];
  const auto parsed =
      parseWrapArguments(std::vector<std::string>(arguments.begin() + 2, arguments.end()));
  const auto* given = std::get_if<WrapArguments>(&parsed);
  const std::string refusal = given != nullptr ? refusalOf(*given) : std::get<std::string>(parsed);
  if (given == nullptr || !refusal.empty()) {
    say(stderrIfOpen, refusal);
    return kOwnFailure;
  }

  const posix::protocol::Start request = toRequest(*given, env);
  catchSignals(sleeper);
  auto keeper = posix::KeeperLink::launch(request, {ownPath(arguments[0]), descriptors});
  const auto started = keeper ? keeper->awaitCommand() : keeper.error();
  if (!started) return failToStart(started.error(), *given, request.command, stderrIfOpen);
  // A plain wrap() speaks only of caps, so without one it need not keep stderr from ending.
  const bool speaks = given->reporting != Reporting::Caps || given->policy.caps.any();
  const int notes = speaks ? stderrIfOpen : posix::kNoDescriptor;
  letGo(descriptors, notes);
  return StandIn(*keeper, *given, request.placement, notes).run(sleeper);
}

}  // namespace procguard::keeper
