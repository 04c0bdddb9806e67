// Whether a process is waiting for input.
#pragma once

#include <cstdint>
#include <string>

#include "os/process.h"

namespace procguard::posix {

// Features::promptDetection.
bool canSeeInputWaits();

// True if somebody is asleep in a read of this terminal, even one who hides from us. Ask only while
// it has no input: the question can make a read that does not block fail.
bool hasBlockedReader(int slave);

// What inputWaitOf knows an input by, given either end of the pipe, or the slave of the terminal.
std::string nameOfInput(int descriptor);

struct InputWait {
  enum class Kind : uint8_t {
    No,
    // We may not look at this process, as when it is set-user-id.
    Hidden,
    // Something else can wake it too, so it may be at work.
    Polls,
    Blocked,
  };
  Kind kind = Kind::No;
  // It waits for /dev/tty, which is the input only in that terminal's session.
  bool isByAlias = false;
};

InputWait inputWaitOf(os::Pid pid, const std::string& input, bool isTerminal);

}  // namespace procguard::posix
