#include "posix/kernel/process_usage.h"

#include <sys/proc_info.h>
#include <sys/resource.h>

#include "darwin/libproc_calls.h"
#include "posix/kernel/exited_usage.h"

namespace procguard::posix {
namespace {

// It answers for zombies too, and only about the caller's own user.
os::Result<rusage_info_v4> readResourceUsage(os::Pid pid) {
  rusage_info_v4 info{};
  if (proc_pid_rusage(pid, RUSAGE_INFO_V4, reinterpret_cast<rusage_info_t*>(&info)) != 0) {
    return lastError("proc_pid_rusage");
  }
  return info;
}

CpuTime fromMachTicks(uint64_t ticks) {
  const std::chrono::duration<double, std::milli> time(darwin::ticksToMs(ticks));
  return std::chrono::duration_cast<CpuTime>(time);
}

}  // namespace

std::optional<CpuTime> peekOwnCpu(os::Pid pid) {
  const auto info = readResourceUsage(pid);
  if (!info) return std::nullopt;
  return fromMachTicks(info->ri_user_time + info->ri_system_time);
}

CpuTime readZombieCpu(const os::ProcessRef& zombie) {
  const auto info = readResourceUsage(zombie.pid);
  if (!info || !darwin::readHolder(zombie)) return CpuTime(0);
  return fromMachTicks(info->ri_user_time + info->ri_system_time + info->ri_child_user_time +
                       info->ri_child_system_time);
}

os::Result<ProcessUsage> readProcessUsage(const os::ProcessRef& process) {
  const auto info = readResourceUsage(process.pid);
  const auto holder = darwin::readHolder(process);
  if (!holder) return holder.error();
  if (holder->exited) return os::Error{os::kNoSuchProcess, "proc_pid_rusage"};
  if (!info) return info.error();
  return ProcessUsage{
      .ownCpu = fromMachTicks(info->ri_user_time + info->ri_system_time),
      .reapedCpu = fromMachTicks(info->ri_child_user_time + info->ri_child_system_time),
      .mostBytes = info->ri_phys_footprint,
      .anonymousBytes = info->ri_phys_footprint};
}

// Only a subreaper asks, and macOS has none.
ExitedUsage usageOfReapedChildren() {
  return {};
}

// XNU divides no page among its users. The footprint comes closest: it leaves out mapped files, and
// the pages that a child inherited until it touches them.
os::Result<MemoryShare> readMemoryShare(const os::ProcessRef& process) {
  const auto usage = readProcessUsage(process);
  if (!usage) return usage.error();
  return MemoryShare{.anonymousBytes = usage->anonymousBytes};
}

// A footprint does not tell shared memory apart.
uint64_t readDistinctSharedBytes(std::span<const os::ProcessRef>) {
  return 0;
}

// The kernel hands a parent the CPU time of those that it reaps, but shows nobody their peak.
ExitedUsage usageOfZombie(os::Pid child) {
  const auto holder = darwin::readHolder(child);
  if (!holder || !holder->exited) return {};
  const auto info = readResourceUsage(child);
  if (!info) return {};
  // This peak has no mapped files in it, so all of it is vouched for.
  return {.cpuMs = darwin::ticksToMs(info->ri_user_time + info->ri_system_time +
                                     info->ri_child_user_time + info->ri_child_system_time),
          .peakResidentBytes = info->ri_lifetime_max_phys_footprint,
          .faultedBytes = info->ri_lifetime_max_phys_footprint};
}

}  // namespace procguard::posix
