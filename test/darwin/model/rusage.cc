#include <sys/proc_info.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

#include "tasks.h"

namespace {

uint64_t toMachTicks(uint64_t ns) {
  return ns * (kTicksPerSecond / 1'000'000) / 1000;
}

// Linux maps a parent's pages into its child at once, where XNU waits until they are touched. So a
// share of the anonymous pages stands in for the footprint.
uint64_t footprintOf(int pid) {
  constexpr std::string_view kKey = "Pss_Anon:";
  const std::string text = readFile(procPath(pid, "smaps_rollup"));
  const size_t at = text.find(kKey);
  return at == std::string::npos ? 0 : std::stoull(text.substr(at + kKey.size())) * 1024;
}

uint64_t dirtiedBy(int pid) {
  constexpr std::string_view kKey = "\nwrite_bytes:";
  const std::string text = readFile(procPath(pid, "io"));
  const size_t at = text.find(kKey);
  return at == std::string::npos ? 0 : std::stoull(text.substr(at + kKey.size()));
}

// Linux shows a zombie's peak to its parent alone.
uint64_t peakOfZombie(int pid) {
  siginfo_t info{};
  rusage usage{};
  syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace

int proc_pid_rusage(int pid, int, rusage_info_t* buffer) {
  const std::string stat = readFile(procPath(pid, "stat"));
  clockid_t clock = 0;
  timespec own{};
  if (stat.empty() || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &own) != 0) {
    return failWith(ESRCH, -1);
  }
  if (access(procPath(pid, "fd").c_str(), R_OK) != 0) return failWith(EPERM, -1);
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 16; ++field) fields >> skipped;
  uint64_t reapedUser = 0, reapedSystem = 0;
  fields >> reapedUser >> reapedSystem;
  *reinterpret_cast<rusage_info_v4*>(buffer) = {
      toMachTicks(own.tv_sec * 1'000'000'000 + own.tv_nsec),
      0,
      footprintOf(pid),
      toMachTicks(reapedUser * 10'000'000),
      toMachTicks(reapedSystem * 10'000'000),
      peakOfZombie(pid),
      dirtiedBy(pid)};
  return 0;
}
