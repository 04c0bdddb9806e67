#include "linux/proc_text.h"

#include <array>

#include "linux/text_fields.h"

namespace procguard::procfs {
namespace {

using text::parseNumber;
using text::takeUntil;
using text::takeWord;

constexpr size_t kNotFound = std::string_view::npos;
constexpr uint64_t kExitingFlag = 0x4;
constexpr uint64_t kForkedWithoutExecFlag = 0x40;
constexpr uint64_t kSignaledFlag = 0x400;
constexpr uint64_t kKernelThreadFlag = 0x200000;

// Numbered as in proc(5).
enum Field : uint8_t {
  kState = 3,
  kParent = 4,
  kGroup = 5,
  kSession = 6,
  kFlags = 9,
  kMinorFaults = 10,
  kReapedMinorFaults = 11,
  kMajorFaults = 12,
  kReapedMajorFaults = 13,
  kUserTime = 14,
  kSystemTime = 15,
  kReapedUserTime = 16,
  kReapedSystemTime = 17,
  kThreads = 20,
  kStartTime = 22,
  kRss = 24,
  kPending = 31,
  kIgnored = 33,
  kCaught = 34,
  kExitSignal = 38,
};

// The rest of the line that starts with `key`.
std::optional<std::string_view> findLine(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    const std::string_view line = takeUntil(text, '\n');
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return std::nullopt;
}

os::ProcessState toState(char letter, uint64_t threads) {
  using enum os::ProcessState;
  if (letter == 'R') return Running;
  if (letter == 'T' || letter == 't') return Stopped;
  // The letter is the first thread's, which can end before the others.
  if (letter == 'Z' || letter == 'X') return threads > 1 ? Sleeping : Zombie;
  return std::string_view("SDIPKW").find(letter) == kNotFound ? Unknown : Sleeping;
}

}  // namespace

std::optional<Stat> parseStat(std::string_view text) {
  // The name may hold anything, but no later field holds a parenthesis.
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (open == kNotFound || close == kNotFound || close < open) return std::nullopt;
  std::string_view rest = text.substr(close + 1);
  std::array<std::string_view, kExitSignal + 1> fields;
  for (size_t field = kState; field < fields.size(); ++field) fields[field] = takeWord(rest);

  bool complete = fields[kState].size() == 1;
  const auto count = [&](Field field) {
    uint64_t number = 0;
    complete = parseNumber(fields[field], number) && complete;
    return number;
  };
  Stat stat{.threads = count(kThreads),
            .cpuTicks = count(kUserTime) + count(kSystemTime),
            .reapedCpuTicks = count(kReapedUserTime) + count(kReapedSystemTime),
            .startTicks = count(kStartTime),
            .rssPages = count(kRss),
            .pageFaults = count(kMinorFaults) + count(kMajorFaults),
            .reapedPageFaults = count(kReapedMinorFaults) + count(kReapedMajorFaults),
            .pendingSignals = count(kPending),
            .ignoredSignals = count(kIgnored),
            .caughtSignals = count(kCaught)};
  const uint64_t flags = count(kFlags);
  int exitSignal = 0;
  if (!complete || !parseNumber(fields[kParent], stat.ppid) ||
      !parseNumber(fields[kGroup], stat.pgid) || !parseNumber(fields[kSession], stat.sid) ||
      !parseNumber(fields[kExitSignal], exitSignal)) {
    return std::nullopt;
  }
  stat.name = text.substr(open + 1, close - open - 1);
  stat.state = toState(fields[kState][0], stat.threads);
  stat.kernelThread = (flags & kKernelThreadFlag) != 0;
  stat.forkedWithoutExec = (flags & kForkedWithoutExecFlag) != 0;
  stat.waitsForDisk = fields[kState][0] == 'D';
  stat.diesOfSignal = (flags & kSignaledFlag) != 0;
  stat.exiting = (flags & kExitingFlag) != 0;
  stat.isProcess = exitSignal != -1 && stat.pgid != -1;
  stat.endsSilently = exitSignal == 0;
  stat.id = parsePid(text.substr(0, text.find(' '))).value_or(0);
  return stat;
}

std::optional<os::Pid> parsePid(std::string_view text) {
  os::Pid pid = 0;
  if (!parseNumber(text, pid) || pid < 1) return std::nullopt;
  return pid;
}

std::optional<os::Pid> parseNativePid(std::string_view status) {
  // One pid for each namespace from that of /proc inwards. Old kernels have only the plain line.
  auto pids = findLine(status, "NStgid:");
  if (!pids) pids = findLine(status, "Tgid:");
  if (!pids) return std::nullopt;
  const std::string_view outermost = takeWord(*pids);
  return takeWord(*pids).empty() ? parsePid(outermost) : std::nullopt;
}

std::optional<os::Pid> parseThreadGroup(std::string_view status) {
  auto line = findLine(status, "Tgid:");
  return line ? parsePid(takeWord(*line)) : std::nullopt;
}

std::optional<uint64_t> parseBootOffset(std::string_view text) {
  auto line = findLine(text, "boottime");
  int64_t seconds = 0;
  uint64_t nanoseconds = 0;
  if (!line || !parseNumber(takeWord(*line), seconds) ||
      !parseNumber(takeWord(*line), nanoseconds)) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(seconds) * 1'000'000'000 + nanoseconds;
}

std::vector<std::string> splitArguments(std::string_view text) {
  std::vector<std::string> arguments;
  while (!text.empty()) arguments.emplace_back(takeUntil(text, '\0'));
  return arguments;
}

bool hasEntry(std::string_view text, std::string_view entry) {
  while (!text.empty()) {
    if (takeUntil(text, '\0') == entry) return true;
  }
  return false;
}

}  // namespace procguard::procfs
