// Questions about signals that each kernel answers in its own way.
#pragma once

#include <csignal>

namespace procguard::posix {

// Whether the handler gives way to the default action after one signal.
bool isOneShot(const struct sigaction& action);

// False for a signal from the terminal. Async-signal-safe.
bool wasSentByProcess(int signal, const siginfo_t& info);

// After this, writing to the pipe from a thread that blocks SIGPIPE raises it on no other thread.
void keepSigpipeFromOtherThreads(int pipe);

}  // namespace procguard::posix
