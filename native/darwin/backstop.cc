// macOS has no F_SETSIG, and SIGIO is ignored by default.
#include "posix/kernel/backstop.h"

namespace procguard::posix {

os::Result<Backstop> Backstop::make() {
  return Backstop();
}

bool Backstop::works() {
  return false;
}

void Backstop::aimAt(os::Pid, bool) const {}

void Backstop::shelve() {}

void Backstop::disarm() {}

}  // namespace procguard::posix
