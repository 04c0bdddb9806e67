#include "posix/kernel/channels.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "linux/close_range.h"

namespace procguard::posix {
namespace {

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
  if (closeRange(lowest, kLastDescriptor)) return;
  for (int descriptor = lowest; descriptor <= kHighestSweptDescriptor; ++descriptor) {
    close(descriptor);
  }
}

}  // namespace procguard::posix
