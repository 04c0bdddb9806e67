// Parsers for what /proc says of a process's usage. They are pure and accept any bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace procguard::procfs {

struct Counters {
  uint64_t pageFaults = 0;
  uint64_t reapedCpuTicks = 0;
  // A bit for each of the signals 1 to 31. Pending ones are those of the first thread.
  uint64_t pendingSignals = 0;
  uint64_t ignoredSignals = 0;
  uint64_t caughtSignals = 0;
};

// From `stat`.
std::optional<Counters> parseCounters(std::string_view stat);

struct Writes {
  uint64_t toAnything = 0;
  uint64_t toStorage = 0;
};

// From `io`. What it lacks is zero.
Writes parseWrites(std::string_view io);

// From a line of `smaps` or `smaps_rollup`: the bytes of a "Pss:" line, and zero for any other.
uint64_t parseShare(std::string_view line);

}  // namespace procguard::procfs
