// Node marks the descriptors that it inherits as close-on-exec, just like its own. Its own are told
// apart by what they are. A mistake there passes on a descriptor too many, or loses an event
// descriptor: never a file, a socket, or one end of a pipe.
#include "os/replace_process.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "posix/sys/descriptor.h"

namespace procguard::posix {
namespace {

// libuv marks up to the first free number from 16 on, and Node's own take the lowest free ones.
constexpr int kHighestMarked = 1023;
// What libuv keeps in the pipe that serves as its lock on signal handlers.
constexpr char kSignalLockToken = 42;

struct MarkedDescriptor {
  int number = 0;
  int flags = 0;
  struct stat status {};

  // On macOS a pipe and a kqueue are both on no device, and each end of a pipe has its own inode.
  bool isDeviceless() const { return S_ISFIFO(status.st_mode) && status.st_dev == 0; }
  bool isPipeEnd(int access) const {
    return S_ISFIFO(status.st_mode) && (flags & O_ACCMODE) == access;
  }
  bool isEventQueue() const {
    return (status.st_mode & S_IFMT) == 0 || (isDeviceless() && isPipeEnd(O_RDWR));
  }
};

std::vector<MarkedDescriptor> listMarked() {
  std::vector<MarkedDescriptor> marked;
  for (int number = 0; number <= kHighestMarked; ++number) {
    if (fcntl(number, F_GETFD) != FD_CLOEXEC) continue;
    MarkedDescriptor found{number, fcntl(number, F_GETFL)};
    if (fstat(number, &found.status) == 0) marked.push_back(found);
  }
  return marked;
}

// make's jobserver can be just such a pipe, with another token. Borrowing one does it no harm.
bool isSignalLock(int reader, int writer) {
  int waiting = 0;
  char token = 0;
  if (ioctl(reader, FIONREAD, &waiting) != 0 || waiting != 1) return false;
  if (retryInterrupted([&] { return read(reader, &token, 1); }) != 1) return false;
  return retryInterrupted([&] { return write(writer, &token, 1); }) == 1 &&
         token == kSignalLockToken;
}

// libuv holds both ends of its pipes: the lock, and those that wake a loop, which never block.
bool isRuntimesPipe(const MarkedDescriptor& reader, const MarkedDescriptor& writer) {
  if (reader.number <= STDERR_FILENO) return false;
  if (!reader.isPipeEnd(O_RDONLY) || !writer.isPipeEnd(O_WRONLY)) return false;
  const bool isOnePipe = reader.status.st_dev == writer.status.st_dev &&
                         (reader.isDeviceless() || reader.status.st_ino == writer.status.st_ino);
  if (!isOnePipe || (reader.flags & O_NONBLOCK) != (writer.flags & O_NONBLOCK)) return false;
  return (reader.flags & O_NONBLOCK) != 0 || isSignalLock(reader.number, writer.number);
}

void passOnInherited() {
  std::vector<MarkedDescriptor> marked = listMarked();
  for (auto one = marked.begin(); one != marked.end(); ++one) {
    const auto writer = std::find_if(one + 1, marked.end(), [&](const MarkedDescriptor& other) {
      return isRuntimesPipe(*one, other);
    });
    if (writer != marked.end()) {
      marked.erase(writer);
    } else if (!one->isEventQueue()) {
      fcntl(one->number, F_SETFD, 0);
    }
  }
}

void resetOwnSignals() {
  // Exec resets what is handled. Node ignores these two for its own sake.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace
}  // namespace procguard::posix

namespace procguard::os {

Error replaceProcess(const std::vector<std::string>& argv, bool hasMarkedInherited) {
  std::vector<char*> pointers(argv.size() + 1);
  std::transform(argv.begin(), argv.end(), pointers.begin(),
                 [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  if (hasMarkedInherited) posix::passOnInherited();
  posix::resetOwnSignals();
  execv(argv.at(0).c_str(), pointers.data());
  return posix::lastError("execve");
}

}  // namespace procguard::os
