// What a process was started with.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/process.h"

namespace procguard::darwin {

struct Arguments {
  std::vector<std::string> argv;
  // Followed by a few entries of the kernel's own. Empty for a restricted (system) binary.
  std::vector<std::string> environment;
};

// From KERN_PROCARGS2. Pure, and accepts any bytes.
std::optional<Arguments> parseArgumentBlock(std::string_view block);

// Nothing for a zombie, and for another user's process.
std::optional<Arguments> readArguments(os::Pid pid);

}  // namespace procguard::darwin
