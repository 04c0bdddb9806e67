// What a relay inherits. Its argument after "relay" is the number of outputs.
#pragma once

namespace procguard::posix {

inline constexpr int kRelaysLink = 3;
// Closed if there is none.
inline constexpr int kRelaysLog = 4;
inline constexpr int kRelaysFirstOutput = 5;

}  // namespace procguard::posix
