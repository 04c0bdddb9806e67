// Questions about signals that each kernel answers in its own way.
#pragma once

#include <csignal>

namespace procguard::posix {

// Whether the handler gives way to the default action after one signal.
bool isOneShot(const struct sigaction& action);

// False for a signal from the terminal. Async-signal-safe.
bool wasSentByProcess(int signal, const siginfo_t& info);

// Blocks every signal, also those that libc reserves for threads and leaves out of sigfillset, and
// returns that mask. Not for the host, where setuid needs them. libc may unblock them again when a
// process starts its first thread, as a keeper does only on a kernel with no lists of children.
sigset_t blockEvenReservedSignals();

// After this, writing to the pipe from a thread that blocks SIGPIPE raises it on no other thread.
void keepSigpipeFromOtherThreads(int pipe);

}  // namespace procguard::posix
