#include "posix/signal_quirks.h"

namespace procguard::posix {

bool isOneShot(const struct sigaction& action) {
  return (action.sa_flags & SA_RESETHAND) != 0;
}

// Only a process has a pid to send from, and one outside our pid namespace shows as SI_USER alone.
bool wasSentByProcess(int, const siginfo_t& info) {
  return info.si_pid != 0 || info.si_code == SI_USER;
}

// It is raised on the writing thread as it is.
void keepSigpipeFromOtherThreads(int) {}

}  // namespace procguard::posix
