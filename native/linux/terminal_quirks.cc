#include "posix/kernel/terminal_quirks.h"

namespace procguard::posix {

std::string_view echoOfEndOfFile() {
  return {};
}

void restartOutput(int) {}

}  // namespace procguard::posix
