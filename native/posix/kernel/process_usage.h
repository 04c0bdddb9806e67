// What one process uses, as its kernel accounts for it.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "os/process.h"
#include "os/result.h"

namespace procguard::posix {

using CpuTime = std::chrono::nanoseconds;

// Memory is the pages that the kernel cannot simply drop. So those of files are not, unless the
// file lives in memory or the process has its own copy.
struct ProcessUsage {
  // Of all its threads, living or not.
  CpuTime ownCpu{0};
  // Of the children that it has reaped, and of those that they had.
  CpuTime reapedCpu{0};
  // Never less than its share.
  uint64_t mostBytes = 0;
  // In full, whoever else maps them. Zero where the kernel does not tell them apart.
  uint64_t anonymousBytes = 0;
  uint64_t sharedBytes = 0;
  uint64_t fileBytes = 0;
  // Counts up by a page for each that it maps or copies, but for those that come several at a time.
  uint64_t faultedBytes = 0;
  uint64_t reapedFaultedBytes = 0;
  // It has not run exec, so it may have its parent's anonymous pages.
  bool isFork = false;
};

// Its memory, of which each page is divided among those that map it.
struct MemoryShare {
  uint64_t anonymousBytes = 0;
  uint64_t sharedBytes = 0;
  // No part of the share: it has let the kernel have them, but takes them back by a mere write.
  uint64_t lazilyFreedBytes = 0;
};

// Fails with kNoSuchProcess if the process has exited.
os::Result<ProcessUsage> readProcessUsage(const os::ProcessRef& process);

// What its parent's `reapedCpu` will grow by. Zero if it has been reaped, or cannot be read.
CpuTime readZombieCpu(const os::ProcessRef& zombie);

// `ownCpu` of whoever has the pid, by one system call.
std::optional<CpuTime> peekOwnCpu(os::Pid pid);

// It can take milliseconds for each GiB. Fails with kNoSuchProcess if the process has exited.
os::Result<MemoryShare> readMemoryShare(const os::ProcessRef& process);

// The shared memory that these map, with each page once however it comes and goes meanwhile.
uint64_t readDistinctSharedBytes(std::span<const os::ProcessRef> processes);

}  // namespace procguard::posix
