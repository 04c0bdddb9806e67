#include "linux/usage_text.h"

#include <array>

#include "linux/text_fields.h"

namespace procguard::procfs {

std::optional<Counters> parseCounters(std::string_view stat) {
  // Numbered as in proc(5).
  constexpr size_t kAfterName = 3;
  constexpr size_t kMinorFaults = 10;
  constexpr size_t kMajorFaults = 12;
  constexpr size_t kReapedUserTime = 16;
  constexpr size_t kReapedSystemTime = 17;
  constexpr size_t kPending = 31;
  constexpr size_t kIgnored = 33;
  constexpr size_t kCaught = 34;

  const size_t nameEnd = stat.rfind(')');
  if (nameEnd == std::string_view::npos) return std::nullopt;
  stat.remove_prefix(nameEnd + 1);
  std::array<uint64_t, kCaught + 1> fields{};
  for (size_t field = kAfterName; field < fields.size(); ++field) {
    const std::string_view word = text::takeWord(stat);
    const bool isCount = field >= kMinorFaults && field <= kReapedSystemTime;
    if (!text::parseNumber(word, fields[field]) && isCount) return std::nullopt;
  }
  return Counters{.pageFaults = fields[kMinorFaults] + fields[kMajorFaults],
                  .reapedCpuTicks = fields[kReapedUserTime] + fields[kReapedSystemTime],
                  .pendingSignals = fields[kPending],
                  .ignoredSignals = fields[kIgnored],
                  .caughtSignals = fields[kCaught]};
}

Writes parseWrites(std::string_view io) {
  Writes writes;
  while (!io.empty()) {
    std::string_view line = text::takeUntil(io, '\n');
    const std::string_view label = text::takeWord(line);
    if (label == "wchar:") text::parseNumber(text::takeWord(line), writes.toAnything);
    if (label == "write_bytes:") text::parseNumber(text::takeWord(line), writes.toStorage);
  }
  return writes;
}

uint64_t parseShare(std::string_view line) {
  uint64_t kibibytes = 0;
  if (text::takeWord(line) != "Pss:" || !text::parseNumber(text::takeWord(line), kibibytes))
    return 0;
  return kibibytes * 1024;
}

}  // namespace procguard::procfs
