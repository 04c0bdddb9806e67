#include "posix/kernel/process_usage.h"

#include <algorithm>
#include <ctime>

#include "common/amount_over.h"
#include "linux/memory_files.h"
#include "linux/proc_files.h"
#include "linux/start_clock.h"
#include "os/features.h"

namespace procguard::posix {
namespace {

struct UsageStat {
  procfs::Stat stat;
  // The thread through which the process's memory shows: the first, unless that has ended.
  os::Pid thread = 0;
};

constexpr os::Error kHasExited{os::kNoSuchProcess, "read /proc"};

os::Result<UsageStat> readUsageStat(const os::ProcessRef& process) {
  const auto clock = procfs::StartClock::get();
  if (!clock) return clock.error();
  if (process.start.startTime == 0) return os::Error{-EACCES, "read /proc"};
  procfs::StatBuffer buffer;
  const auto text = procfs::readStart(procfs::Path("/proc/", process.pid, "/stat").get(), buffer);
  if (!text) return procfs::isMissing(text.error()) ? kHasExited : text.error();
  const auto stat = procfs::parseStat(*text);
  if (!stat) return os::Error{-EPROTO, "parse /proc"};
  if (clock->toStartTime(stat->startTicks) != process.start.startTime) return kHasExited;
  UsageStat read{*stat, process.pid};
  read.stat.name = {};
  return read;
}

os::Result<UsageStat> readLiveStat(const os::ProcessRef& process) {
  auto live = readUsageStat(process);
  if (!live) return live;
  if (live->stat.state == os::ProcessState::Zombie) return kHasExited;
  if (live->stat.exiting && live->stat.threads > 1)
    live->thread = procfs::newestThreadOf(process.pid);
  return live;
}

bool liesBetween(uint64_t value, uint64_t one, uint64_t other) {
  return std::min(one, other) <= value && value <= std::max(one, other);
}

// A real fork starts without its parent's mapped files, so their resident sizes differ.
bool hasSizesOfParent(os::Pid child, os::Pid parent) {
  // The parent's other threads may be changing them.
  const auto before = procfs::readSizes(child, child);
  const auto parents = procfs::readSizes(parent, parent);
  const auto after = procfs::readSizes(child, child);
  return before && parents && after &&
         liesBetween(parents->mapped, before->mapped, after->mapped) &&
         liesBetween(parents->resident, before->resident, after->resident);
}

// Between vfork and exec a child shows all of its parent's memory as its own.
bool borrowsMemory(const procfs::Stat& child) {
  if (!child.forkedWithoutExec) return false;
  constexpr int kCompareMemory = 1;
  const long order = syscall(SYS_kcmp, child.id, child.ppid, kCompareMemory, 0, 0);
  // Docker's default seccomp profile denies the call.
  return order < 0 ? hasSizesOfParent(child.id, child.ppid) : order == 0;
}

CpuTime fromTicks(uint64_t ticks) {
  return std::chrono::milliseconds(ticks * procfs::kMillisecondsPerTick);
}

}  // namespace

std::optional<CpuTime> peekOwnCpu(os::Pid pid) {
  if (os::isDisabled("cpu-clocks")) return std::nullopt;
  // As clock_getcpuclockid makes it, which spends a system call on checking it.
  const auto clock = static_cast<clockid_t>(~static_cast<uint32_t>(pid) << 3U | 2U);
  timespec spent{};
  if (clock_gettime(clock, &spent) != 0) return std::nullopt;
  return std::chrono::seconds(spent.tv_sec) + CpuTime(spent.tv_nsec);
}

CpuTime readZombieCpu(const os::ProcessRef& zombie) {
  const auto exactCpu = peekOwnCpu(zombie.pid);
  const auto read = readUsageStat(zombie);
  if (!read) return CpuTime(0);
  return exactCpu.value_or(fromTicks(read->stat.cpuTicks)) + fromTicks(read->stat.reapedCpuTicks);
}

os::Result<ProcessUsage> readProcessUsage(const os::ProcessRef& process) {
  const auto exactCpu = peekOwnCpu(process.pid);
  const auto live = readLiveStat(process);
  if (!live) return live.error();
  const auto sizes = procfs::readSizes(process.pid, live->thread);
  if (!sizes) {
    const auto again = readLiveStat(process);
    return again ? sizes.error() : again.error();
  }
  return ProcessUsage{.ownCpu = exactCpu.value_or(fromTicks(live->stat.cpuTicks)),
                      .reapedCpu = fromTicks(live->stat.reapedCpuTicks),
                      .mostBytes = amountOver(sizes->resident, sizes->file),
                      .anonymousBytes = sizes->anonymous,
                      .sharedBytes = sizes->shared,
                      .fileBytes = sizes->file,
                      .faultedBytes = live->stat.pageFaults * getpagesize(),
                      .reapedFaultedBytes = live->stat.reapedPageFaults * getpagesize(),
                      .isFork = live->stat.forkedWithoutExec};
}

os::Result<MemoryShare> readMemoryShare(const os::ProcessRef& process) {
  const auto live = readLiveStat(process);
  if (!live) return live.error();
  if (borrowsMemory(live->stat)) return MemoryShare{};
  const auto share = procfs::readShare(process.pid, live->thread);
  // If it has exited meanwhile, its share has gone to others.
  if (const auto after = readLiveStat(process); !after) return after.error();
  return share;
}

uint64_t readDistinctSharedBytes(std::span<const os::ProcessRef> processes) {
  procfs::SharedPages pages;
  for (const os::ProcessRef& process : processes) {
    if (const auto live = readLiveStat(process)) pages.addThoseOf(process.pid, live->thread);
  }
  return pages.bytes();
}

}  // namespace procguard::posix
