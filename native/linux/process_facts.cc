#include "os/process_facts.h"

#include <poll.h>

#include <csignal>

#include "linux/proc_files.h"
#include "linux/start_clock.h"
#include "linux/usage_text.h"
#include "linux/wait_text.h"
#include "os/features.h"
#include "os/signals.h"
#include "posix/kernel/channels.h"
#include "posix/kernel/pipe_size.h"
#include "posix/kernel/process_usage.h"
#include "posix/kernel/standard_streams.h"

namespace procguard::os {
namespace {

// A named pipe reports no hang-up to one who opened it after that. Unlike read, tee takes nothing.
bool isDrained(int pipe) {
  const auto scratch = posix::makePipe();
  return scratch && syscall(SYS_tee, pipe, scratch->second.get(), 1, SPLICE_F_NONBLOCK) == 0;
}

// The new end is closed at once, or a writer would miss its SIGPIPE.
void readInput(Pid pid, InputPipe& input) {
  const posix::Descriptor end = posix::reopenPipe(pid, STDIN_FILENO, input.id);
  pollfd entry{.fd = end.get(), .events = POLLIN};
  if (!end || poll(&entry, 1, 0) < 0) return;
  input.unread = posix::unreadOutputIn(end.get());
  input.hasEnded = (entry.revents & POLLHUP) != 0 || (input.unread == 0 && isDrained(end.get()));
}

void readThreads(Pid pid, ProcessFacts& facts) {
  const auto look = [&](Pid thread) {
    procfs::StatBuffer buffer;
    const auto text =
        procfs::readStart(procfs::Path("/proc/", pid, "/task/", thread, "/stat").get(), buffer);
    const auto stat = procfs::parseStat(text ? *text : "");
    facts.isRunnable = facts.isRunnable || (stat && stat->state == ProcessState::Running);
    facts.waitsForDisk = facts.waitsForDisk || (stat && stat->waitsForDisk);
  };
  static_cast<void>(
      procfs::forEachPidIn(procfs::Path("/proc/", pid, "/task").get(), AT_FDCWD, look));
}

// The count of bytes written is of all descriptors, so it tells only of one whose output leads
// somewhere.
bool hasOutput(Pid pid) {
  const auto streams = posix::readStandardStreams(pid);
  using Kind = posix::StandardStream::Kind;
  return streams && ((*streams)[1].kind != Kind::Other || (*streams)[2].kind != Kind::Other);
}

bool waitsToPrint(Pid pid) {
  std::array<char, 256> buffer;
  const auto text = procfs::readStart(procfs::Path("/proc/", pid, "/syscall").get(), buffer);
  const procfs::BlockedCall call = procfs::parseBlockedCall(text ? *text : "");
  const bool writes = call.number == SYS_write || call.number == SYS_writev;
  return text && writes && (call.first == STDOUT_FILENO || call.first == STDERR_FILENO);
}

void readWrites(Pid pid, const FactQuery& query, ProcessFacts& facts) {
  facts.waitsToPrint = query.wantsPrinted && waitsToPrint(pid);
  if (isDisabled("io-file")) return;
  std::array<char, 512> buffer;
  const auto text = procfs::readStart(procfs::Path("/proc/", pid, "/io").get(), buffer);
  const procfs::Writes writes = procfs::parseWrites(text ? *text : "");
  facts.storedBytes = writes.toStorage;
  if (query.wantsPrinted && hasOutput(pid)) facts.printedBytes = writes.toAnything;
}

}  // namespace

// `stat` comes first, and is all that is read of one that is dying.
// Should the pid change hands after that, the rest misleads one look, and aims no signal.
ProcessFacts readFacts(const ProcessRef& process, const FactQuery& query) {
  const Pid pid = process.pid;
  const auto clock = procfs::StartClock::get();
  if (!clock || !procfs::checkMount()) return {};
  procfs::StatBuffer buffer;
  const auto text = procfs::readStart(procfs::Path("/proc/", pid, "/stat").get(), buffer);
  if (!text)
    return {.isDying = procfs::isMissing(text.error()) && kill(pid, 0) != 0 && errno == ESRCH};
  const auto stat = procfs::parseStat(*text);
  if (!stat) return {};
  // The kernel turns a fatal signal into SIGKILL for every thread as it is sent.
  if (clock->toStartTime(stat->startTicks) != process.start.startTime || stat->diesOfSignal ||
      hasSignal(stat->pendingSignals, SIGKILL) || (stat->exiting && stat->threads <= 1)) {
    return {.isDying = true};
  }
  ProcessFacts facts;
  if (const uint64_t pipe = posix::inputPipeOf(pid)) facts.input = {.id = pipe};
  const auto ownCpu = query.isGlance ? std::nullopt : posix::peekOwnCpu(pid);
  facts.ignores = hasSignal(stat->ignoredSignals, query.politeSignal);
  facts.handles = hasSignal(stat->caughtSignals, query.politeSignal);
  facts.followsResizes = hasSignal(stat->caughtSignals, SIGWINCH);
  facts.isRunnable = stat->state == ProcessState::Running;
  facts.waitsForDisk = stat->waitsForDisk;
  const std::chrono::milliseconds tick(procfs::kMillisecondsPerTick);
  facts.cpu = ownCpu.value_or(tick * stat->cpuTicks) + tick * stat->reapedCpuTicks;
  if (query.isGlance) return facts;

  if (facts.input) readInput(pid, *facts.input);
  if (stat->threads > 1) readThreads(pid, facts);
  readWrites(pid, query, facts);
  return facts;
}

}  // namespace procguard::os
