// Which program a member runs.
#pragma once

#include <string_view>

#include "os/process.h"

namespace procguard::posix {

inline constexpr const char* kKeeperName = "procguard-keeper";

// By the name that it was started under, which the kernel cuts short.
inline bool runsProgram(const os::ProcessRow& row, std::string_view name) {
  constexpr size_t kShortestCutName = 15;
  return row.name.size() >= kShortestCutName ? name.starts_with(row.name) : name == row.name;
}

}  // namespace procguard::posix
