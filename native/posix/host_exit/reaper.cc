#include "os/reaper.h"

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "posix/host_exit/last_wait.h"
#include "posix/host_exit/reaper_table.h"
#include "posix/kernel/signal_quirks.h"

namespace procguard::os {
namespace {

constexpr std::array kFatalSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr int kLongestExitDelayMs = posix::kLongestLastWaitMs + 2000;

using Handler = void (*)(int, siginfo_t*, void*);
using TerminalReset = int (*)();

// Indexed by signal. Null stands for the default action.
std::array<std::atomic<Handler>, SIGTERM + 1> displaced{};
std::atomic<TerminalReset> resetTerminal{nullptr};
// A fork of the host inherits our hooks, but not our children.
std::atomic<Pid> host{0};
std::atomic<int> fatalSignals{0};

void onFatalSignal(int signal, siginfo_t* info, void* context) {
  const int savedErrno = errno;
  std::optional<posix::Sweep> sweep;
  ++fatalSignals;
  posix::PendingEntry::beginRefusing();
  if (getpid() == host) {
    posix::waitForTrees();
    sweep.emplace();
  }
  // Node restores the terminal on SIGINT and SIGTERM only, and only until a listener was added.
  if (const TerminalReset reset = resetTerminal.load()) reset();

  struct sigaction standard {};
  standard.sa_handler = SIG_DFL;
  sigaction(signal, &standard, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  if (const Handler next = displaced[signal].load()) {
    next(signal, info, context);
  } else {
    raise(signal);
  }
  posix::PendingEntry::endRefusing();
  --fatalSignals;
  errno = savedErrno;
}

void onExit() {
  if (getpid() != host) return;
  // If a handler on another thread ends our children, the signal is what the host must die of.
  for (int waited = 0; fatalSignals > 0 && waited < kLongestExitDelayMs; ++waited) {
    poll(nullptr, 0, 1);
  }
  posix::PendingEntry::beginRefusing();
  posix::waitForTrees();
  const posix::Sweep sweep;
}

// Other copies of this library must be chained to as well. They are known by this mask.
sigset_t signatureMask() {
  sigset_t mask;
  sigfillset(&mask);
  sigdelset(&mask, SIGURG);
  return mask;
}

bool hasSignature(const struct sigaction& action) {
  return sigismember(&action.sa_mask, SIGWINCH) == 1 && sigismember(&action.sa_mask, SIGURG) == 0;
}

// Over any other handler we would kill the children of a host that lives on.
bool endsTheHost(const struct sigaction& action) {
  if (action.sa_handler == SIG_IGN) return false;
  return posix::isOneShot(action) || hasSignature(action);
}

void arm(int signal, bool overHandlers) {
  static std::mutex& mutex = *new std::mutex;
  const std::lock_guard lock(mutex);
  struct sigaction current {};
  // PID 1 does not die of a signal that it has no handler for.
  if (getpid() == 1 || sigaction(signal, nullptr, &current) != 0) return;
  const bool isDefault = current.sa_handler == SIG_DFL;
  if (current.sa_sigaction == onFatalSignal) return;
  // Node puts its own handler back after a script with breakOnSigint, and no event says so.
  const bool cameBack = current.sa_sigaction == displaced[signal].load() && !hasSignature(current);
  if (!isDefault && !((overHandlers || cameBack) && endsTheHost(current))) return;

  displaced[signal] = isDefault ? nullptr : current.sa_sigaction;
  // Not one-shot: a second Ctrl-C, on another thread, must not cut the sweep short.
  struct sigaction ours {};
  ours.sa_sigaction = onFatalSignal;
  ours.sa_flags = SA_SIGINFO | SA_RESTART;
  ours.sa_mask = signatureMask();
  sigaction(signal, &ours, nullptr);
}

}  // namespace

void armReaper(bool hasLibuv) {
  // Only the first time do we go over a handler. Later it may be a copy that already chains to us.
  const bool first = host.exchange(getpid()) == 0;
  if (first && hasLibuv) {
    resetTerminal = reinterpret_cast<TerminalReset>(dlsym(RTLD_DEFAULT, "uv_tty_reset_mode"));
  }
  if (first) static_cast<void>(std::atexit(onExit));
  for (const int signal : kFatalSignals) arm(signal, first);
}

void endUnkeptTrees() {
  onExit();
}

void rearmReaper(int signal) {
  const bool isFatal = std::count(kFatalSignals.begin(), kFatalSignals.end(), signal) != 0;
  if (isFatal && host != 0) arm(signal, true);
}

}  // namespace procguard::os
