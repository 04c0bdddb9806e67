// Between our UTF-8 and the system's UTF-16. What is not valid becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>

namespace procguard::win32 {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);

bool equalsIgnoringCase(std::wstring_view a, std::wstring_view b);

// In UTF-16 units with the terminator: the limit for a path and for a command line.
inline constexpr unsigned kLongestText = 32767;

}  // namespace procguard::win32
