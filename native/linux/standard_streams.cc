#include "posix/kernel/standard_streams.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "linux/proc_files.h"

namespace procguard::posix {
namespace {

// Of the character devices that a daemon is given, null, zero and the like are all of this class.
constexpr unsigned kMemoryDevices = 1;

StandardStream::Kind kindOf(const struct stat& file) {
  using Kind = StandardStream::Kind;
  if (S_ISFIFO(file.st_mode)) return Kind::Pipe;
  if (S_ISSOCK(file.st_mode)) return Kind::Socket;
  if (S_ISCHR(file.st_mode) && major(file.st_rdev) != kMemoryDevices) return Kind::Terminal;
  return S_ISREG(file.st_mode) ? Kind::File : Kind::Other;
}

}  // namespace

std::optional<std::array<StandardStream, 3>> readStandardStreams(os::Pid pid) {
  if (!procfs::checkMount()) return std::nullopt;
  const auto directory = procfs::openFile(procfs::Path("/proc/", pid, "/fd").get());
  if (!directory) return std::nullopt;
  constexpr std::array kNames{"0", "1", "2"};
  std::array<StandardStream, 3> streams;
  for (size_t slot = 0; slot < streams.size(); ++slot) {
    struct stat file {};
    if (fstatat(directory->get(), kNames[slot], &file, 0) == 0) {
      streams[slot] = {kindOf(file), file.st_ino};
    } else if (errno != ENOENT) {
      return std::nullopt;
    }
  }
  return streams;
}

Descriptor reopenPipe(os::Pid pid, int descriptor) {
  const procfs::Path path("/proc/", pid, "/fd/", descriptor);
  return Descriptor(open(path.get(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

bool canReopenPipes() {
  return true;
}

uint64_t pipeIdOf(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

}  // namespace procguard::posix
