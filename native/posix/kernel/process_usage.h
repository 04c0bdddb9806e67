// What one process uses, as its kernel accounts for it.
#pragma once

#include <chrono>
#include <optional>

#include "os/process.h"
#include "os/result.h"

namespace procguard::posix {

using CpuTime = std::chrono::nanoseconds;

struct ProcessUsage {
  // Of all its threads, living or not.
  CpuTime ownCpu{0};
  // Of the children that it has reaped, and of those that they had.
  CpuTime reapedCpu{0};
  // Never less than its share.
  uint64_t memoryBytes = 0;
  // Counts up by at least the size of each shared page that it copies, where that is not seen in
  // `memoryBytes`.
  uint64_t faultedBytes = 0;
};

// Fails with kNoSuchProcess if the process has exited.
os::Result<ProcessUsage> readProcessUsage(const os::ProcessRef& process);

// What its parent's `reapedCpu` will grow by. Zero if it has been reaped, or cannot be read.
CpuTime readZombieCpu(const os::ProcessRef& zombie);

// `ownCpu` of whoever has the pid, by one system call.
std::optional<CpuTime> peekOwnCpu(os::Pid pid);

// Its memory, of which each page is divided among those that share it. It can take milliseconds for
// each GiB. Fails with kNoSuchProcess if the process has exited.
os::Result<uint64_t> readMemoryShare(const os::ProcessRef& process);

}  // namespace procguard::posix
