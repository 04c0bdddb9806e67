#include "posix/kernel/signal_quirks.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <string_view>

#include "posix/sys/descriptor.h"

namespace procguard::posix {

// The kernel never reports SA_RESETHAND back, so Node's one-shot handler is known by its name.
bool isOneShot(const struct sigaction& action) {
  Dl_info symbol{};
  void* const handler = reinterpret_cast<void*>(action.sa_sigaction);
  return dladdr(handler, &symbol) != 0 && symbol.dli_saddr == handler &&
         symbol.dli_sname != nullptr &&
         std::string_view(symbol.dli_sname).starts_with("_ZN4node10SignalExit");
}

// The kernel names whoever wrote the keystroke as the sender, just as it does for kill(). So in the
// foreground, the terminal's kinds of signal count as the terminal's unless our parent sent them.
// One that arrived while it was blocked names nobody. That is mostly while the command starts, when
// the terminal cannot reach it yet.
bool wasSentByProcess(int signal, const siginfo_t& info) {
  const bool ofTerminal =
      signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || signal == SIGINFO;
  if (!ofTerminal || info.si_pid == 0 || info.si_pid == getppid()) return true;
  const int savedErrno = errno;
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const bool inForeground = terminal && tcgetpgrp(terminal.get()) == getpgrp();
  errno = savedErrno;
  return !inForeground;
}

// None is reserved.
void blockReservedSignals(sigset_t&) {}

// The kernel raises it on the process.
void keepSigpipeFromOtherThreads(int pipe) {
  fcntl(pipe, F_SETNOSIGPIPE, 1);
}

}  // namespace procguard::posix
