// A terminal that reads lines holds MAX_INPUT bytes. It drops what is typed after those, the end of
// the line included, and the write succeeds.
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

namespace {

constexpr size_t kMaxInput = 1024;

// By the terminal's number.
std::array<size_t, 4096> unfinishedBytes;

// Null unless it is a master.
size_t* unfinishedLineOf(int master) {
  const int saved = errno;
  unsigned number = 0;
  const bool isMaster = ioctl(master, TIOCGPTN, &number) == 0;
  errno = saved;
  return isMaster ? &unfinishedBytes[number % unfinishedBytes.size()] : nullptr;
}

bool emptiesLine(char key, const termios& modes) {
  return key == '\n' || key == '\r' || static_cast<cc_t>(key) == modes.c_cc[VEOF];
}

}  // namespace

extern "C" {

int __real_unlockpt(int);
int __wrap_unlockpt(int master) {
  if (size_t* line = unfinishedLineOf(master)) *line = 0;
  return __real_unlockpt(master);
}

int __real_tcflush(int, int);
int __wrap_tcflush(int slave, int queue) {
  struct stat device {};
  if (fstat(slave, &device) == 0)
    unfinishedBytes[minor(device.st_rdev) % unfinishedBytes.size()] = 0;
  return __real_tcflush(slave, queue);
}

ssize_t __real_write(int, const void*, size_t);
ssize_t __wrap_write(int descriptor, const void* bytes, size_t size) {
  size_t* const line = unfinishedLineOf(descriptor);
  termios modes{};
  if (line == nullptr || tcgetattr(descriptor, &modes) != 0 || (modes.c_lflag & ICANON) == 0) {
    if (line != nullptr) *line = 0;
    return __real_write(descriptor, bytes, size);
  }
  ssize_t taken = 0;
  for (const char key : std::string_view(static_cast<const char*>(bytes), size)) {
    const bool interrupts = static_cast<cc_t>(key) == modes.c_cc[VINTR];
    if (*line < kMaxInput || interrupts) {
      if (__real_write(descriptor, &key, 1) != 1) return taken > 0 ? taken : -1;
      *line = interrupts || emptiesLine(key, modes) ? 0 : *line + 1;
    }
    ++taken;
  }
  return taken;
}
}
