#include "os/process_facts.h"

#include <sys/proc_info.h>
#include <sys/resource.h>
#include <sys/sysctl.h>

#include <algorithm>
#include <csignal>

#include "darwin/libproc_calls.h"
#include "os/signals.h"
#include "posix/kernel/standard_streams.h"

namespace procguard::os {
namespace {

void readDispositions(Pid pid, int politeSignal, ProcessFacts& facts) {
  std::array<int, 4> name{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  kinfo_proc info{};
  size_t size = sizeof info;
  // For a process that is gone it succeeds, with nothing.
  if (sysctl(name.data(), name.size(), &info, &size, nullptr, 0) != 0) return;
  facts.ignores = hasSignal(info.kp_proc.p_sigignore, politeSignal);
  facts.handles = hasSignal(info.kp_proc.p_sigcatch, politeSignal);
  facts.followsResizes = hasSignal(info.kp_proc.p_sigcatch, SIGWINCH);
}

// An end knows its peer for as long as that is open. Of a named pipe, only the id can be had.
std::optional<InputPipe> readInput(Pid pid) {
  if (const auto info =
          darwin::readDescriptorInfo<pipe_fdinfo>(pid, STDIN_FILENO, PROC_PIDFDPIPEINFO)) {
    const auto& pipe = info->pipeinfo;
    return InputPipe{pipe.pipe_handle, pipe.pipe_peerhandle == 0,
                     static_cast<uint64_t>(pipe.pipe_stat.vst_size)};
  }
  const auto streams = posix::readStandardStreams(pid);
  if (!streams || streams->front().kind != posix::StandardStream::Kind::Pipe) return std::nullopt;
  return InputPipe{.id = streams->front().id};
}

// Logical writes rise as it fills the cache, and the others as it syncs that.
void readWork(Pid pid, ProcessFacts& facts) {
  const auto task = darwin::readInfo<proc_taskinfo>(pid, PROC_PIDTASKINFO);
  facts.isRunnable = task && task->pti_numrunning > 0;
  rusage_info_v4 usage{};
  if (proc_pid_rusage(pid, RUSAGE_INFO_V4, reinterpret_cast<rusage_info_t*>(&usage)) != 0) return;
  const std::chrono::duration<double, std::milli> cpu(
      darwin::ticksToMs(usage.ri_user_time + usage.ri_system_time + usage.ri_child_user_time +
                        usage.ri_child_system_time));
  facts.cpu = std::chrono::duration_cast<std::chrono::nanoseconds>(cpu);
  facts.storedBytes = usage.ri_logical_writes + usage.ri_diskio_byteswritten;
}

}  // namespace

// The holder is read last, and vouches for all that was read by the pid before.
ProcessFacts readFacts(const ProcessRef& process, const FactQuery& query) {
  ProcessFacts facts{.input = readInput(process.pid)};
  readDispositions(process.pid, query.politeSignal, facts);
  readWork(process.pid, facts);
  const auto holder = darwin::readHolder(process);
  if (holder && !holder->exited) return facts;
  return {.isDying = holder || holder.error().code == kNoSuchProcess};
}

}  // namespace procguard::os
