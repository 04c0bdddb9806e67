#include "posix/kernel/pipe_size.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace procguard::posix {

// The kernel grows a pipe by itself to 64 KiB, which is also what libuv gives its sockets here.
size_t userPipeQuota() {
  return 0;
}

bool growPipe(int, size_t) {
  return false;
}

// Half of a terminal's output queue, and of a pipe that has not grown.
size_t fewestBytesToFill(int descriptor) {
  return isatty(descriptor) != 0 ? 512 : 8192;
}

size_t unreadOutputIn(int descriptor) {
  int count = 0;
  // Both ends of a terminal answer as the slave would, for which FIONREAD means typed input.
  ioctl(descriptor, isatty(descriptor) != 0 ? TIOCOUTQ : FIONREAD, &count);
  return static_cast<size_t>(count);
}

}  // namespace procguard::posix
