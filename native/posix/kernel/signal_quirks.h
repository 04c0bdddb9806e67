// Questions about signals that each kernel answers in its own way.
#pragma once

#include <csignal>

namespace procguard::posix {

// Whether the handler gives way to the default action after one signal.
bool isOneShot(const struct sigaction& action);

// False for a signal from the terminal. Async-signal-safe.
bool wasSentByProcess(int signal, const siginfo_t& info);

// Blocks the signals that libc reserves for threads and leaves out of sigfillset, and adds them to
// `mask`. Not for the host, where setuid needs them. libc unblocks them again when the first
// handler is installed, and when the first thread starts.
void blockReservedSignals(sigset_t& mask);

// After this, writing to the pipe from a thread that blocks SIGPIPE raises it on no other thread.
void keepSigpipeFromOtherThreads(int pipe);

}  // namespace procguard::posix
