// Making and driving a pseudo-terminal.
#pragma once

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

// What to type so that a reader sees the end of its input.
std::string endOfFileKeys(int master, bool inMidLine);

// Takes out what the terminal showed for up to `most` such keys. Returns for how many.
size_t eraseEndOfFileEchoes(std::string& output, size_t most);

// Otherwise the program gets each key as it is typed.
bool readsByLines(int master);

// Lines are read whole and not echoed, as only a password prompt asks.
bool hidesTypedLine(int master);

}  // namespace procguard::posix
