#include "posix/kernel/terminal_quirks.h"

#include <sys/ioctl.h>

namespace procguard::posix {

// It is queued in one piece, and one read of ours takes the whole queue, so it is never split.
std::string_view echoOfEndOfFile() {
  return "^D\b\b";
}

// The end of the line needs a place too. With MAX_INPUT bytes queued, even that is dropped.
size_t longestTypedLine() {
  return 1023;
}

// A session's leader cannot finish exiting, killed or not, until its output has been read.
void restartOutput(int master) {
  ioctl(master, TIOCSTART);
}

}  // namespace procguard::posix
