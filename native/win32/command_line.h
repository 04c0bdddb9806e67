// Pure, and free of Windows headers, so that it builds and is fuzzed anywhere.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace procguard::win32 {

// The argv that the Universal C Runtime makes of a command line. Empty for an empty line.
std::vector<std::string> splitCommandLine(std::string_view line);

}  // namespace procguard::win32
