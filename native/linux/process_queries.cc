#include "posix/kernel/process_queries.h"

#include "linux/child_lists.h"
#include "linux/pidfd.h"
#include "linux/start_clock.h"

namespace procguard::posix {
namespace {

// Async-signal-safe, as is checkHolder.
template <typename Visit>
os::Status forEachChildByAnyMeans(os::Pid parent, Visit visit) {
  if (const os::Status mount = procfs::checkMount(); !mount) return mount;
  if (procfs::hasChildLists()) {
    const os::Status listed = procfs::forEachChild(parent, std::ref(visit));
    if (listed || !procfs::isDenied(listed.error())) return listed;
  }
  return procfs::forEachChildInTable(parent, std::ref(visit));
}

// Succeeds if the process holds its pid now, and so also did when `pin`, perhaps empty, was opened.
os::Status checkHolder(const os::ProcessRef& process, const Descriptor& pin) {
  os::StartMarker live{.uniqueId = process.start.uniqueId == 0 ? 0 : pidfd::uniqueId(pin)};
  if (live.uniqueId == 0) {
    if (const os::Status mount = procfs::checkMount(); !mount) return mount;
    const auto clock = procfs::StartClock::get();
    if (!clock) return clock.error();
    procfs::StatBuffer buffer;
    const auto stat = procfs::readStatOf(process.pid, buffer);
    if (!stat && (!pin || pidfd::holdsPid(pin))) return stat.error();
    if (stat && process.start.startTime == 0) return os::Error{-EACCES, "read /proc"};
    if (stat) live.startTime = clock->toStartTime(stat->startTicks);
  }
  if (!os::sameStart(process.start, live)) return os::Error{os::kNoSuchProcess, "pidfd_open"};
  return os::Done{};
}

}  // namespace

os::Result<std::vector<os::Pid>> listOwnChildren() {
  std::vector<os::Pid> children;
  const os::Status listed =
      forEachChildByAnyMeans(getpid(), [&](os::Pid child) { children.push_back(child); });
  if (!listed) return listed.error();
  return children;
}

os::Result<Descriptor> openExitDescriptor(const os::ProcessRef& process) {
  auto pin = pidfd::open(process.pid);
  if (!pin) return pin;
  if (!*pin) return os::Error{-ENOSYS, "pidfd_open"};
  if (const os::Status held = checkHolder(process, *pin); !held) return held.error();
  return pin;
}

os::Result<Descriptor> openGroupDescriptor(const os::ProcessRef& leader) {
  if (leader.pid <= 1 || leader.pid == getpgrp()) return os::Error{-EINVAL, "pidfd_open"};
  auto pin = openExitDescriptor(leader);
  if (pin && !pidfd::canSignalGroup(*pin)) return os::Error{-ENOSYS, "pidfd_send_signal"};
  return pin;
}

namespace signal_safe {

int signalGroupDescriptor(int descriptor, int signal) {
  return pidfd::signalGroup(descriptor, signal);
}

bool stillHoldsPid(const os::ProcessRef& process) {
  const auto pin = pidfd::open(process.pid);
  return pin && checkHolder(process, *pin);
}

bool isRunning(os::Pid pid) {
  if (!procfs::checkMount()) return false;
  procfs::StatBuffer buffer;
  const auto stat = procfs::readStatOf(pid, buffer);
  return stat && stat->state == os::ProcessState::Running;
}

size_t readChildren(os::Pid parent, os::Pid* children, size_t capacity) {
  size_t count = 0;
  static_cast<void>(forEachChildByAnyMeans(parent, [&](os::Pid child) {
    if (count < capacity) children[count++] = child;
  }));
  return count;
}

}  // namespace signal_safe

}  // namespace procguard::posix
