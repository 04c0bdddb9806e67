#include "posix/kernel/channels.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

namespace procguard::posix {
namespace {

// The same on every architecture, and missing from old headers.
constexpr long kCloseRange = 436;
// Without close_range (before 5.9) we look no further. Node marks its own close-on-exec.
constexpr int kHighestSweptDescriptor = 1023;

}  // namespace

os::Result<DescriptorPair> makePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return lastError("pipe");
  return DescriptorPair(Descriptor(ends[0]), Descriptor(ends[1]));
}

os::Result<DescriptorPair> makeSocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return lastError("socketpair");
  }
  return DescriptorPair(Descriptor(ends[0]), Descriptor(ends[1]));
}

Descriptor makeSocket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

Descriptor acceptSocket(int listener) {
  return Descriptor(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
}

ssize_t sendSome(int socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void closeDescriptorsFrom(int lowest) {
  if (syscall(kCloseRange, lowest, ~0U, 0) == 0) return;
  for (int descriptor = lowest; descriptor <= kHighestSweptDescriptor; ++descriptor) {
    close(descriptor);
  }
}

}  // namespace procguard::posix
