#include "posix/kernel/signal_quirks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "os/features.h"

namespace procguard::posix {
namespace {

// Exec clears the flags of every action. musl, and glibc on x64, add SA_RESTORER to each one that
// they set, which marks it as set since.
struct MarkedAction {
  void (*handler)(int) = SIG_ERR;
  bool isMarked = false;

  explicit MarkedAction(int signal) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0) return;
    handler = action.sa_handler;
    isMarked = action.sa_flags != 0;
  }
  bool wasReset() const { return isMarked && handler == SIG_DFL; }
};

// Every runtime sets SIGPIPE, so it shows whether this libc marks. Node handles SIGINT and SIGTERM:
// if either was reset, a preloaded module has removed its listeners, which leaves the same mark.
bool canTrustMarks() {
  return !os::isDisabled("signal-marks") && MarkedAction(SIGPIPE).isMarked &&
         !MarkedAction(SIGINT).wasReset() && !MarkedAction(SIGTERM).wasReset();
}

}  // namespace

bool isOneShot(const struct sigaction& action) {
  return (action.sa_flags & SA_RESETHAND) != 0;
}

// Node resets only those signals that it finds ignored.
std::optional<bool> wasIgnoredAtExec(int signal) {
  if (!canTrustMarks()) return std::nullopt;
  const MarkedAction action(signal);
  if (action.wasReset()) return true;
  if (action.isMarked) return std::nullopt;
  return action.handler == SIG_IGN;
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
