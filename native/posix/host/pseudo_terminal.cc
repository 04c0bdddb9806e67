#include "posix/host/pseudo_terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace procguard::posix {
namespace {

// Those of node-pty, so that a program sees the same terminal under either.
bool setUsualModes(int slave) {
  termios modes{};
  if (tcgetattr(slave, &modes) != 0) return false;
  modes.c_iflag = BRKINT | ICRNL | IMAXBEL | IUTF8 | IXANY | IXON;
  modes.c_oflag = ONLCR | OPOST;
  // Linux's speed is in these flags, and is right already. A glibc before 2.42 could not set it
  // again, as it refuses the B38400 of newer headers.
  modes.c_cflag |= CREAD | CS8 | HUPCL;
  modes.c_lflag = ECHO | ECHOCTL | ECHOE | ECHOK | ECHOKE | ICANON | IEXTEN | ISIG;
  modes.c_cc[VEOL] = modes.c_cc[VEOL2] = 0xff;
  cfsetispeed(&modes, B38400);
  cfsetospeed(&modes, B38400);
  return tcsetattr(slave, TCSANOW, &modes) == 0;
}

}  // namespace

os::Result<PseudoTerminal> PseudoTerminal::open(os::TerminalSize size) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Descriptor master(posix_openpt(kFlags));
  if (!master || grantpt(master.get()) != 0 || unlockpt(master.get()) != 0) {
    return lastError("openpty");
  }
  std::array<char, 128> name{};
  if (ptsname_r(master.get(), name.data(), name.size()) != 0) return lastError("ptsname");
  Descriptor slave(retryInterrupted([&] { return ::open(name.data(), kFlags); }));
  if (!slave || !setUsualModes(slave.get())) return lastError("openpty");
  // macOS refuses this until the slave is open.
  const os::Status sized = resizeTerminal(master.get(), size);
  if (!sized) return sized.error();
  return PseudoTerminal{std::move(master), std::move(slave), name.data()};
}

os::Status resizeTerminal(int master, os::TerminalSize size) {
  winsize window{.ws_row = size.rows,
                 .ws_col = size.columns,
                 .ws_xpixel = size.width,
                 .ws_ypixel = size.height};
  if (ioctl(master, TIOCSWINSZ, &window) != 0) return lastError("resize");
  return os::Done{};
}

termios modesOf(int master) {
  termios modes{};
  tcgetattr(master, &modes);
  return modes;
}

// Unlike a count, poll sees an end-of-file key, and what Linux is still moving to the other end.
bool isReadable(int descriptor) {
  pollfd entry{.fd = descriptor, .events = POLLIN};
  return poll(&entry, 1, 0) > 0 && (entry.revents & POLLIN) != 0;
}

size_t unreadInputIn(int slave) {
  const bool isAny = isReadable(slave);
  int count = 0;
  ioctl(slave, FIONREAD, &count);
  return static_cast<size_t>(std::max(count, isAny ? 1 : 0));
}

}  // namespace procguard::posix
