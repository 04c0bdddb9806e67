#include "posix/kernel/pipe_size.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <charconv>

#include "linux/proc_files.h"

namespace procguard::posix {

size_t userPipeQuota() {
  constexpr size_t kDefaultPages = 16384;
  std::array<char, 32> buffer;
  size_t pages = 0;
  if (const auto text = procfs::readStart("/proc/sys/fs/pipe-user-pages-soft", buffer)) {
    std::from_chars(text->data(), text->data() + text->size(), pages);
  }
  return (pages == 0 ? kDefaultPages : pages) * static_cast<size_t>(getpagesize());
}

bool growPipe(int pipe, size_t bytes) {
  // With 64 KiB pages a pipe starts larger than anything that we ask for.
  return fcntl(pipe, F_GETPIPE_SZ) < static_cast<int>(bytes) &&
         fcntl(pipe, F_SETPIPE_SZ, static_cast<int>(bytes)) > 0;
}

// A write that does not fit into a pipe's last page begins a new one. A terminal shows 4,095 bytes.
size_t fewestBytesToFill(int descriptor) {
  constexpr int kTerminalBytes = 4096;
  return static_cast<size_t>(std::max(fcntl(descriptor, F_GETPIPE_SZ), kTerminalBytes)) / 2;
}

size_t unreadOutputIn(int descriptor) {
  int count = 0;
  ioctl(descriptor, FIONREAD, &count);
  return static_cast<size_t>(count);
}

}  // namespace procguard::posix
