// The kernel's lists of children, one for each thread. Everything here is async-signal-safe.
#pragma once

#include <functional>

#include "linux/proc_files.h"

namespace procguard::procfs {

// Ask only after checkMount has succeeded.
bool hasChildLists();

template <typename Visit>
os::Status forEachChildOfThread(os::Pid parent, os::Pid thread, Visit& visit) {
  const auto file = openFile(Path("/proc/", parent, "/task/", thread, "/children").get());
  if (!file) return file.error();
  std::array<char, 4096> buffer;
  size_t kept = 0;
  for (;;) {
    const ssize_t size = posix::retryInterrupted(
        [&] { return read(file->get(), buffer.data() + kept, buffer.size() - kept); });
    if (size < 0) return posix::lastError("read /proc");
    if (size == 0) return os::Done{};
    const std::string_view unfinished = parsePidList({buffer.data(), kept + size}, std::ref(visit));
    kept = unfinished.size();
    std::memmove(buffer.data(), unfinished.data(), kept);
  }
}

// Oldest first within each thread. The kernel may skip a child when one that it has just listed is
// reaped. The first thread is read last, since it takes over the children of one that ends, and so
// a child may be visited twice.
template <typename Visit>
os::Status forEachChild(os::Pid parent, Visit visit) {
  os::Status status = os::Done{};
  const auto visitThread = [&](os::Pid thread) {
    const os::Status done = forEachChildOfThread(parent, thread, visit);
    if (!done && !isMissing(done.error())) status = done;
  };
  const os::Status listed =
      forEachPidIn(Path("/proc/", parent, "/task").get(), AT_FDCWD, [&](os::Pid thread) {
        if (thread != parent) visitThread(thread);
      });
  if (listed) visitThread(parent);
  return listed ? status : listed;
}

// The same without the lists, by reading every process.
template <typename Visit>
os::Status forEachChildInTable(os::Pid parent, Visit visit) {
  os::Status status = os::Done{};
  const os::Status listed = forEachPidIn("/proc", AT_FDCWD, [&](os::Pid pid) {
    StatBuffer buffer;
    const auto stat = readStatOf(pid, buffer);
    if (stat && stat->ppid == parent) visit(pid);
    if (!stat && !isMissing(stat.error()) && !isDenied(stat.error())) status = stat.error();
  });
  return listed ? status : listed;
}

}  // namespace procguard::procfs
