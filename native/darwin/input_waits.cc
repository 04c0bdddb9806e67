#include "posix/kernel/input_waits.h"

namespace procguard::posix {

// What another process is blocked on can be read only through its task port, which is for
// debuggers.
bool canSeeInputWaits() {
  return false;
}

bool hasBlockedReader(int) {
  return false;
}

std::string nameOfInput(int) {
  return {};
}

InputWait inputWaitOf(os::Pid, const std::string&, bool) {
  return {};
}

}  // namespace procguard::posix
