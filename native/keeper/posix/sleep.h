// Waiting for descriptors, signals and time together. Signals are blocked at all other times.
#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "posix/wire/control_socket.h"

namespace procguard::keeper {

class Sleeper {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);

  // Blocks every signal.
  Sleeper();

  // Lets the signal in during sleep(), which it then ends.
  void wakeOn(int signal, Handler handler = nullptr);
  // Those that were ignored until wakeOn() took them over.
  const sigset_t& formerlyIgnored() const { return formerlyIgnored_; }
  // Lets the signal in during sleep(), with its default action.
  void allow(int signal);
  // Also blocks the signals that libc reserves, which cannot be caught. Call it after
  // wakeOn(). No thread can be started afterwards.
  void blockReserved();

  // `socket` may be null, and a negative descriptor is left out.
  void sleep(const posix::ControlSocket* socket, const std::vector<int>& readable,
             std::optional<os::Milliseconds> limit) const;

 private:
  sigset_t whileAsleep_{};
  sigset_t formerlyIgnored_{};
};

}  // namespace procguard::keeper
