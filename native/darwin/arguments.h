// What a process was started with.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/process.h"

namespace procguard::darwin {

struct Arguments {
  std::vector<std::string> argv;
  // Followed by a few entries of the kernel's own. Empty for a restricted (system) binary.
  std::vector<std::string> environment;
};

// Nothing for a zombie, and for another user's process.
std::optional<Arguments> readArguments(os::Pid pid);

}  // namespace procguard::darwin
