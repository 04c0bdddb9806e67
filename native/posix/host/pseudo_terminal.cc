#include "posix/host/pseudo_terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdlib>

#include "posix/kernel/terminal_quirks.h"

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

std::string endOfFileKeys(int master, bool inMidLine) {
  termios modes{};
  if (tcgetattr(master, &modes) != 0) return {};
  // In the middle of a line, the first one only hands over what was typed.
  const size_t presses = inMidLine && (modes.c_lflag & ICANON) != 0 ? 2 : 1;
  std::string keys(presses, static_cast<char>(modes.c_cc[VEOF]));
  return keys;
}

size_t eraseEndOfFileEchoes(std::string& output, size_t most) {
  const std::string_view echo = echoOfEndOfFile();
  size_t erased = 0;
  for (size_t at = 0; !echo.empty() && erased < most; ++erased) {
    at = output.find(echo, at);
    if (at == std::string::npos) break;
    output.erase(at, echo.size());
  }
  return erased;
}

bool readsByLines(int master) {
  termios modes{};
  return tcgetattr(master, &modes) == 0 && (modes.c_lflag & ICANON) != 0;
}

bool hidesTypedLine(int master) {
  termios modes{};
  return tcgetattr(master, &modes) == 0 && (modes.c_lflag & (ICANON | ECHO)) == ICANON;
}

}  // namespace procguard::posix
