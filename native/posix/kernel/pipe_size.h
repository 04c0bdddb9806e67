// How much a pipe holds.
#pragma once

#include <cstddef>

namespace procguard::posix {

inline constexpr size_t kUsualPipeBytes = size_t{64} * 1024;

// The room that all of the user's pipes may have together. Zero where pipes cannot be resized.
size_t userPipeQuota();
bool growPipe(int pipe, size_t bytes);

// What waits to be read from a pipe, or from the master of a pseudo-terminal.
size_t unreadOutputIn(int descriptor);
// With this much unread in it, a writer may be blocked.
size_t fewestBytesToFill(int descriptor);

}  // namespace procguard::posix
