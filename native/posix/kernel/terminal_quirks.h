// Where the kernels' terminals differ.
#pragma once

#include <string_view>

namespace procguard::posix {

// What a terminal with the usual modes shows for Ctrl-D. Empty if it shows nothing.
std::string_view echoOfEndOfFile();

// Undoes Ctrl-S, where that would keep a member from ever exiting.
void restartOutput(int master);

}  // namespace procguard::posix
