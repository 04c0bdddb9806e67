#include "keeper/posix/sleep.h"

#include <sys/select.h>

#include "posix/kernel/signal_quirks.h"
#include "posix/sys/thread.h"

namespace procguard::keeper {

Sleeper::Sleeper() {
  sigfillset(&whileAsleep_);
  pthread_sigmask(SIG_SETMASK, &whileAsleep_, nullptr);
}

void Sleeper::wakeOn(int signal, Handler handler) {
  struct sigaction action {};
  action.sa_sigaction = handler != nullptr ? handler : +[](int, siginfo_t*, void*) {};
  action.sa_flags = SA_SIGINFO;
  sigfillset(&action.sa_mask);
  struct sigaction former {};
  sigaction(signal, &action, &former);
  if (former.sa_handler == SIG_IGN) sigaddset(&formerlyIgnored_, signal);
  allow(signal);
}

void Sleeper::allow(int signal) {
  sigdelset(&whileAsleep_, signal);
}

void Sleeper::blockReserved() {
  posix::forbidThreads();
  posix::blockReservedSignals(whileAsleep_);
}

// pselect, because macOS has no ppoll. Our descriptors are few, and far below FD_SETSIZE.
void Sleeper::sleep(const posix::ControlSocket* socket, const std::vector<int>& readable,
                    std::optional<os::Milliseconds> limit) const {
  fd_set reads;
  fd_set writes;
  FD_ZERO(&reads);
  FD_ZERO(&writes);
  int count = 0;
  const auto include = [&](int descriptor, fd_set& set) {
    if (descriptor < 0 || descriptor >= FD_SETSIZE) return;
    FD_SET(descriptor, &set);
    count = std::max(count, descriptor + 1);
  };
  for (const int descriptor : readable) include(descriptor, reads);
  if (socket != nullptr) include(socket->descriptor(), reads);
  if (socket != nullptr && socket->hasUnsent()) include(socket->descriptor(), writes);

  const auto milliseconds = limit.value_or(os::Milliseconds(0)).count();
  const timespec timeout{static_cast<time_t>(milliseconds / 1000),
                         static_cast<long>(milliseconds % 1000 * 1000000)};
  pselect(count, &reads, &writes, nullptr, limit ? &timeout : nullptr, &whileAsleep_);
}

}  // namespace procguard::keeper
