#include "posix/host/stdio_plan.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "posix/kernel/channels.h"
#include "posix/launch/launch.h"

namespace procguard::posix {
namespace {

using Kind = os::StdioSlot::Kind;

constexpr auto kSameGroup = static_cast<gid_t>(-1);

uint64_t fileIdOf(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

os::Result<StdioPlan> StdioPlan::make(const os::TreeRequest& request, CapturedPipes& captured) {
  const std::vector<os::StdioSlot>& slots = request.stdio;
  StdioPlan plan;
  // The caller's descriptors are checked first, before one of our pipes can take a free number.
  for (const os::StdioSlot& slot : slots) {
    const bool isGiven = slot.kind == Kind::Descriptor;
    const bool isOpen = isGiven && fcntl(slot.descriptor, F_GETFD) >= 0;
    // A host may have closed its own stdio, and 'inherit' then gives the child /dev/null.
    if (isGiven && !isOpen && slot.descriptor > STDERR_FILENO) return os::Error{-EBADF, "dup2"};
    plan.forChild_.push_back(isOpen ? slot.descriptor : kNoDescriptor);
  }
  if (request.pseudoTerminal) {
    const os::Status added = plan.addTerminal(request, captured);
    if (!added) return added.error();
  }
  for (int slot = 0; slot < static_cast<int>(slots.size()); ++slot) {
    const Kind kind = slots[slot].kind;
    if (kind == Kind::SameAsStdout && slot > STDOUT_FILENO) {
      plan.forChild_[slot] = plan.forChild_[STDOUT_FILENO];
    } else if (kind != Kind::Ignore && kind != Kind::Descriptor && kind != Kind::Terminal) {
      // Unlike a socket, a real pipe can be opened again as /dev/stdout.
      const bool isSocket = kind == Kind::Duplex || kind == Kind::Ipc ||
                            (kind == Kind::Captured && request.captureSockets);
      const os::Status added = plan.addChannel(slot, kind, isSocket, captured);
      if (!added) return added.error();
    }
  }
  return plan;
}

os::Status StdioPlan::addTerminal(const os::TreeRequest& request, CapturedPipes& captured) {
  auto terminal = PseudoTerminal::open(request.pseudoTerminal.value_or(os::TerminalSize{}));
  if (!terminal) return terminal.error();
  terminal_ = {terminal->master.get(), terminal->name};
  const int slave = terminal->slave.get();
  // As after a login, so that the command can open its terminal by name. It works without that.
  if (const auto uid = request.command.uid) std::ignore = fchown(slave, *uid, kSameGroup);
  for (size_t slot = 0; slot < request.stdio.size(); ++slot) {
    if (request.stdio[slot].kind == Kind::Terminal) forChild_[slot] = slave;
  }
  const bool isInput = !forChild_.empty() && forChild_[STDIN_FILENO] == slave;
  return captured.addTerminal(std::move(*terminal), isInput);
}

os::Status StdioPlan::addChannel(int slot, Kind kind, bool isSocket, CapturedPipes& captured) {
  auto ends = isSocket ? makeSocketPair() : makePipe();
  if (!ends) return ends.error();
  auto& [host, child] = *ends;
  // Input that we write ourselves gets its room when it turns out to need it.
  if (!isSocket && (kind == Kind::Pipe || slot != STDIN_FILENO)) {
    captured.makeRoomIn(host.get());
  }
  if (slot == STDIN_FILENO) std::swap(host, child);
  forChild_[slot] = child.get();
  childEnds_.push_back(std::move(child));
  if (kind == Kind::Captured) {
    captured.add(slot, std::move(host));
  } else {
    hostEnds_.emplace_back(slot, std::move(host));
  }
  return os::Done{};
}

int StdioPlan::hostEndOf(int slot) const {
  const auto found =
      std::ranges::find_if(hostEnds_, [slot](const auto& end) { return end.first == slot; });
  return found == hostEnds_.end() ? kNoDescriptor : found->second.get();
}

std::vector<os::HostPipe> StdioPlan::takeHostPipes() {
  std::vector<os::HostPipe> pipes;
  pipes.reserve(hostEnds_.size());
  for (auto& [slot, end] : hostEnds_) {
    const uint64_t fileId = fileIdOf(end.get());
    pipes.push_back({.slot = slot, .descriptor = end.release(), .fileId = fileId});
  }
  return pipes;
}

}  // namespace procguard::posix

namespace procguard::os {

void closeUnclaimed(const HostPipe& pipe) {
  if (pipe.fileId != 0 && posix::fileIdOf(pipe.descriptor) == pipe.fileId) close(pipe.descriptor);
}

}  // namespace procguard::os
