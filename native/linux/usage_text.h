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

}  // namespace procguard::procfs
