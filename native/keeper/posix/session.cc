#include "keeper/posix/session.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace procguard::keeper {

void leadSession(int firstStream) {
  for (int stream = firstStream; stream <= firstStream + STDERR_FILENO; ++stream) {
    if (ioctl(stream, TIOCSCTTY, 0) != 0) continue;
    dup2(stream, STDIN_FILENO);
    return;
  }
}

void takeBackForeground() {
  tcsetpgrp(STDIN_FILENO, getpgrp());
}

}  // namespace procguard::keeper
