#include "posix/kernel/standard_streams.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "linux/proc_files.h"
#include "os/features.h"

namespace procguard::posix {
namespace {

// Of the character devices that a daemon is given, null, zero and the like are all of this class.
constexpr unsigned kMemoryDevices = 1;

StandardStream::Kind kindOf(mode_t mode, unsigned deviceClass) {
  using Kind = StandardStream::Kind;
  if (S_ISFIFO(mode)) return Kind::Pipe;
  if (S_ISSOCK(mode)) return Kind::Socket;
  if (S_ISCHR(mode) && deviceClass != kMemoryDevices) return Kind::Terminal;
  return S_ISREG(mode) ? Kind::File : Kind::Other;
}

// A plain stat asks the file system, which may hang. It is only for kernels before 4.11.
std::optional<StandardStream> peekAt(const procfs::Path& path) {
  // The kernel's struct statx, which old C libraries lack.
  struct {
    std::array<uint32_t, 7> before;
    uint16_t mode;
    uint64_t inode;
    std::array<uint64_t, 11> between;
    uint32_t deviceClass;
    std::array<uint32_t, 31> after;
  } file{};
  static_assert(sizeof file == 256);
  constexpr int kDoNotSync = 0x4000;
  constexpr unsigned kTypeAndInode = 0x101;
  static const bool hasStatx =
      !os::isDisabled("statx") && syscall(SYS_statx, AT_FDCWD, "/", kDoNotSync, 0, &file) == 0;
  if (struct stat old{}; !hasStatx && stat(path.get(), &old) == 0) {
    return StandardStream{kindOf(old.st_mode, major(old.st_rdev)), old.st_ino};
  }
  if (hasStatx && syscall(SYS_statx, AT_FDCWD, path.get(), kDoNotSync, kTypeAndInode, &file) == 0) {
    return StandardStream{kindOf(file.mode, file.deviceClass), file.inode};
  }
  return errno == ENOENT ? std::optional(StandardStream{}) : std::nullopt;
}

uint64_t pipeIdAt(const procfs::Path& path) {
  const auto stream = peekAt(path);
  return stream && stream->kind == StandardStream::Kind::Pipe ? stream->id : 0;
}

}  // namespace

std::optional<std::array<StandardStream, 3>> readStandardStreams(os::Pid pid) {
  if (!procfs::checkMount() || !procfs::openFile(procfs::Path("/proc/", pid, "/fd").get())) {
    return std::nullopt;
  }
  std::array<StandardStream, 3> streams;
  for (int slot = STDIN_FILENO; slot <= STDERR_FILENO; ++slot) {
    const auto stream = peekAt(procfs::Path("/proc/", pid, "/fd/", slot));
    if (!stream) return std::nullopt;
    streams[static_cast<size_t>(slot)] = *stream;
  }
  return streams;
}

// Both ends of a pipe have one id. The mode of a link in /proc says which end it is.
std::vector<PipeEnd> listPipeEnds(os::Pid pid) {
  std::vector<PipeEnd> ends;
  const auto look = [&](int descriptor) {
    const procfs::Path path("/proc/", pid, "/fd/", descriptor);
    const uint64_t pipe = pipeIdAt(path);
    struct stat link {};
    if (pipe == 0 || lstat(path.get(), &link) != 0) return;
    const uint64_t self = pipe * 2 + ((link.st_mode & S_IWUSR) != 0 ? 1 : 0);
    ends.push_back({descriptor, self, self ^ 1});
  };
  // The listing leaves out 0, which is no pid.
  look(STDIN_FILENO);
  static_cast<void>(procfs::forEachPidIn(procfs::Path("/proc/", pid, "/fd").get(), AT_FDCWD, look));
  return ends;
}

uint64_t inputPipeOf(os::Pid pid) {
  return pipeIdAt(procfs::Path("/proc/", pid, "/fd/0"));
}

// The descriptor may be a device by now, which must not even be opened. So it is pinned first.
Descriptor reopenPipe(os::Pid pid, int descriptor, uint64_t id) {
  const Descriptor pinned(
      open(procfs::Path("/proc/", pid, "/fd/", descriptor).get(), O_PATH | O_CLOEXEC));
  const procfs::Path path("/proc/self/fd/", pinned.get());
  if (!pinned || pipeIdAt(path) != id) return {};
  return Descriptor(open(path.get(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

bool canReopenPipes() {
  return true;
}

uint64_t pipeIdOf(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

}  // namespace procguard::posix
