#include "linux/pidfd.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "linux/probe.h"
#include "os/features.h"

namespace procguard::pidfd {
namespace {

// Old headers lack these. The numbers are the same on every architecture that Node runs on.
constexpr long kSendSignalCall = 424;
constexpr long kOpenCall = 434;
constexpr unsigned kSignalProcessGroup = 1U << 2;
constexpr long kPidfsMagic = 0x50494446;

// Read at load, because a signal handler cannot.
const bool kDisabled = os::isDisabled("pidfd");
const bool kIdsDisabled = os::isDisabled("pidfd-id");
const bool kGroupsDisabled = os::isDisabled("pidfd-group");

int send(int pidfd, int signal, unsigned flags) {
  return syscall(kSendSignalCall, pidfd, signal, nullptr, flags) == 0 ? 0 : errno;
}

// The kernel gets as far as the descriptor only if it has the call and knows the flags, and no
// seccomp filter objects.
bool accepts(unsigned flags) {
  return send(-1, 0, flags) == EBADF;
}

bool isOnPidfs(const posix::Descriptor& pidfd) {
  static Probe probe;
  return pidfd && probe.ask([&] {
    struct statfs filesystem {};
    return fstatfs(pidfd.get(), &filesystem) == 0 && filesystem.f_type == kPidfsMagic;
  });
}

}  // namespace

os::Result<posix::Descriptor> open(os::Pid pid) {
  static Probe probe;
  if (kDisabled || !probe.ask([] { return accepts(0); })) return posix::Descriptor();
  posix::Descriptor pidfd(static_cast<int>(syscall(kOpenCall, pid, 0)));
  if (pidfd || errno == ENOSYS || errno == EPERM || errno == EACCES || errno == ENODEV) {
    return pidfd;
  }
  // Depending on the kernel, either one says that the id is only a thread's or a group's.
  if (errno == EINVAL || errno == ENOENT) errno = ESRCH;
  return posix::lastError("pidfd_open");
}

uint64_t uniqueId(const posix::Descriptor& pidfd) {
  // With 32 bits, the inode numbers wrap.
  if (kIdsDisabled || sizeof(long) < sizeof(uint64_t) || !isOnPidfs(pidfd)) return 0;
  struct stat file {};
  return fstat(pidfd.get(), &file) == 0 ? file.st_ino : 0;
}

bool canSignalGroup(const posix::Descriptor& pidfd) {
  // The flag came with pidfs. gVisor has only the flag, and loses the group with its leader.
  static Probe probe;
  return !kGroupsDisabled && isOnPidfs(pidfd) &&
         probe.ask([] { return accepts(kSignalProcessGroup); });
}

int signal(int pidfd, int signal) {
  return send(pidfd, signal, 0);
}

int signalGroup(int pidfd, int signal) {
  return send(pidfd, signal, kSignalProcessGroup);
}

bool holdsPid(const posix::Descriptor& pidfd) {
  return signal(pidfd.get(), 0) != ESRCH;
}

}  // namespace procguard::pidfd
