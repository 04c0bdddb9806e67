#include "posix/kernel/process_usage.h"

#include <ctime>

#include "linux/proc_lines.h"
#include "linux/start_clock.h"
#include "linux/text_fields.h"
#include "linux/usage_text.h"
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
  if (live->stat.exiting && live->stat.threads > 1) {
    live->thread = procfs::newestThreadOf(process.pid);
    procfs::StatBuffer buffer;
    const auto other = procfs::readStart(
        procfs::Path("/proc/", process.pid, "/task/", live->thread, "/stat").get(), buffer);
    if (const auto seen = procfs::parseStat(other ? *other : ""))
      live->stat.rssPages = seen->rssPages;
  }
  return live;
}

// Between vfork and exec a child shows all of its parent's memory as its own.
bool borrowsMemory(os::Pid child, os::Pid parent) {
  constexpr int kCompareMemory = 1;
  return syscall(SYS_kcmp, child, parent, kCompareMemory, 0, 0) == 0;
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
  return ProcessUsage{.ownCpu = exactCpu.value_or(fromTicks(live->stat.cpuTicks)),
                      .reapedCpu = fromTicks(live->stat.reapedCpuTicks),
                      .memoryBytes = live->stat.rssPages * getpagesize(),
                      .faultedBytes = live->stat.pageFaults * getpagesize()};
}

os::Result<uint64_t> readMemoryShare(const os::ProcessRef& process) {
  const auto live = readLiveStat(process);
  if (!live) return live.error();
  if (borrowsMemory(process.pid, live->stat.ppid)) return uint64_t{0};
  uint64_t bytes = 0;
  const auto sum = [&](const char* file) {
    return procfs::forEachLineIn(
        procfs::Path("/proc/", process.pid, "/task/", live->thread, file).get(),
        [&](std::string_view line) { bytes += procfs::parseShare(line); });
  };
  // The summary came with Linux 4.14.
  os::Status summed = os::isDisabled("smaps-rollup") ? os::Error{-ENOENT} : sum("/smaps_rollup");
  if (!summed && summed.error().code == -ENOENT) summed = sum("/smaps");
  // If it has exited meanwhile, its share has gone to others.
  if (const auto after = readLiveStat(process); !after) return after.error();
  if (!summed) return summed.error();
  return bytes;
}

}  // namespace procguard::posix
