#include "posix/kernel/terminal_quirks.h"

namespace procguard::posix {

std::string_view echoOfEndOfFile() {
  return {};
}

size_t longestTypedLine() {
  return 4095;
}

void restartOutput(int) {}

}  // namespace procguard::posix
