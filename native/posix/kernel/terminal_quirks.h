// Where the kernels' terminals differ.
#pragma once

#include <cstddef>
#include <string_view>

namespace procguard::posix {

// What a terminal with the usual modes shows for Ctrl-D. Empty if it shows nothing.
std::string_view echoOfEndOfFile();

// How many bytes of an unfinished line a terminal holds. It drops the rest, and the write succeeds.
size_t longestTypedLine();

// Undoes Ctrl-S, where that would keep a member from ever exiting.
void restartOutput(int master);

}  // namespace procguard::posix
