// Making and driving a pseudo-terminal.
#pragma once

#include <termios.h>

#include <string>

#include "os/tree_streams.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

// Both ends are close-on-exec, and neither becomes the host's controlling terminal.
struct PseudoTerminal {
  Descriptor master;
  Descriptor slave;
  std::string name;

  static os::Result<PseudoTerminal> open(os::TerminalSize size);
};

os::Status resizeTerminal(int master, os::TerminalSize size);

// All zero if they cannot be read.
termios modesOf(int master);

// Otherwise the program gets each key as it is typed.
inline bool readsLines(const termios& modes) {
  return (modes.c_lflag & ICANON) != 0;
}

// Lines are read whole and not echoed, as only a password prompt asks.
inline bool hidesTypedLine(const termios& modes) {
  return readsLines(modes) && (modes.c_lflag & ECHO) == 0;
}

// For a pipe too.
bool isReadable(int descriptor);

// What a reader could have now, which an unfinished line is not. Not zero for an end-of-file key.
size_t unreadInputIn(int slave);

}  // namespace procguard::posix
