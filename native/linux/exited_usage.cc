#include "posix/kernel/exited_usage.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/proc_lines.h"

namespace procguard::posix {
namespace {

ExitedUsage toExitedUsage(const rusage& usage) {
  const auto seconds = static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
  const auto micros = static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return {.cpuMs = seconds * 1000 + micros / 1000,
          .peakResidentBytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024,
          .faultedBytes = static_cast<uint64_t>(usage.ru_minflt + usage.ru_majflt) * getpagesize()};
}

// getrusage would also count what our own parent held when it started us.
uint64_t ownPeakBytes() {
  uint64_t kibibytes = 0;
  static_cast<void>(procfs::forEachLineIn("/proc/self/status", [&](std::string_view line) {
    if (text::takeWord(line) == "VmHWM:") text::parseNumber(text::takeWord(line), kibibytes);
  }));
  return kibibytes * 1024;
}

}  // namespace

ExitedUsage usageOfReapedChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return toExitedUsage(usage);
}

ExitedUsage usageOfZombie(os::Pid child) {
  siginfo_t info{};
  rusage usage{};
  // Only the system call has the last argument.
  if (syscall(SYS_waitid, P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT, &usage) != 0) return {};
  ExitedUsage exited = toExitedUsage(usage);
  // Until its exec a child has our memory, and that stays in its peak.
  if (info.si_pid == 0 || exited.peakResidentBytes <= ownPeakBytes()) exited.peakResidentBytes = 0;
  return exited;
}

}  // namespace procguard::posix
