// Parsers for the text in /proc. They are pure and accept any bytes. All but splitArguments are
// async-signal-safe.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/process.h"

namespace procguard::procfs {

// From `stat`. Times are in clock ticks.
struct Stat {
  os::Pid id = 0;
  // Points into the parsed text.
  std::string_view name;
  os::ProcessState state = os::ProcessState::Unknown;
  os::Pid ppid = 0;
  os::Pid pgid = 0;
  os::Pid sid = 0;
  uint64_t threads = 0;
  uint64_t cpuTicks = 0;
  uint64_t reapedCpuTicks = 0;
  uint64_t startTicks = 0;
  uint64_t rssPages = 0;
  uint64_t pageFaults = 0;
  uint64_t reapedPageFaults = 0;
  // A bit for each of the signals 1 to 31. Pending ones are those of the first thread.
  uint64_t pendingSignals = 0;
  uint64_t ignoredSignals = 0;
  uint64_t caughtSignals = 0;
  bool kernelThread = false;
  bool forkedWithoutExec = false;
  bool waitsForDisk = false;
  // It has taken a fatal signal, which ends all of its threads.
  bool diesOfSignal = false;
  // The first thread has begun to exit. The others may live on.
  bool exiting = false;
  // /proc answers for thread ids too, and for a task that is just being released.
  bool isProcess = false;
  // Its end sends no signal. On Linux that is a rare kind of process, and on gVisor any thread.
  bool endsSilently = false;
};

std::optional<Stat> parseStat(std::string_view text);

// A positive decimal number and nothing else.
std::optional<os::Pid> parsePid(std::string_view text);

// From `status`: the process's pid, provided that this /proc belongs to its own pid namespace.
std::optional<os::Pid> parseNativePid(std::string_view status);

// From `status`: the process that the task is, or is a thread of.
std::optional<os::Pid> parseThreadGroup(std::string_view status);

// From `timens_offsets`: how far the boot clock is shifted, in nanoseconds modulo 2^64.
std::optional<uint64_t> parseBootOffset(std::string_view text);

// From `cmdline`.
std::vector<std::string> splitArguments(std::string_view text);

// From `environ`.
bool hasEntry(std::string_view text, std::string_view entry);

// Calls `visit` with each pid in a piece of `children`. Returns the unfinished last one, which the
// next piece continues.
template <typename Visit>
std::string_view parsePidList(std::string_view text, Visit visit) {
  for (size_t end = text.find(' '); end != std::string_view::npos; end = text.find(' ')) {
    if (const auto pid = parsePid(text.substr(0, end))) visit(*pid);
    text.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace procguard::procfs
