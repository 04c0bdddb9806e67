#include "posix/signal_quirks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace procguard::posix {

bool isOneShot(const struct sigaction& action) {
  return (action.sa_flags & SA_RESETHAND) != 0;
}

// Only a process has a pid to send from, and one outside our pid namespace shows as SI_USER alone.
bool wasSentByProcess(int, const siginfo_t& info) {
  return info.si_pid != 0 || info.si_code == SI_USER;
}

// glibc reserves 32 and 33. musl also takes 34, which is SIGRTMIN to a program built with glibc.
sigset_t blockEvenReservedSignals() {
  sigset_t all;
  std::memset(&all, 0xff, sizeof all);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, NSIG / 8);
  return all;
}

// It is raised on the writing thread as it is.
void keepSigpipeFromOtherThreads(int) {}

}  // namespace procguard::posix
