// Parsers for what /proc says of a process's usage. They are pure and accept any bytes.
#pragma once

#include <cstdint>
#include <string_view>

namespace procguard::procfs {

struct Writes {
  uint64_t toAnything = 0;
  uint64_t toStorage = 0;
};

// From `io`. What it lacks is zero.
Writes parseWrites(std::string_view io);

// From a line of `smaps` or `smaps_rollup`: the bytes of a "Pss:" line, and zero for any other.
uint64_t parseShare(std::string_view line);

}  // namespace procguard::procfs
