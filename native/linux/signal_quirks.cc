#include "posix/kernel/signal_quirks.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace procguard::posix {

bool isOneShot(const struct sigaction& action) {
  return (action.sa_flags & SA_RESETHAND) != 0;
}

// Only a process has a pid to send from, and one outside our pid namespace shows as SI_USER alone.
bool wasSentByProcess(int, const siginfo_t& info) {
  return info.si_pid != 0 || info.si_code == SI_USER;
}

// glibc reserves 32 and 33. musl also takes 34, which is SIGRTMIN to a program built with glibc.
void blockReservedSignals(sigset_t& mask) {
  sigset_t allowed{};
  sigfillset(&allowed);
  auto* const blocked = reinterpret_cast<unsigned char*>(&mask);
  const auto* const unreserved = reinterpret_cast<const unsigned char*>(&allowed);
  constexpr size_t kKernelBytes = NSIG / 8;
  for (size_t byte = 0; byte < kKernelBytes; ++byte) blocked[byte] |= ~unreserved[byte];
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, nullptr, kKernelBytes);
}

// It is raised on the writing thread as it is.
void keepSigpipeFromOtherThreads(int) {}

}  // namespace procguard::posix
