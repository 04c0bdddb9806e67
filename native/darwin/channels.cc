#include "posix/kernel/channels.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "darwin/libproc_calls.h"

namespace procguard::posix {
namespace {

// MSG_NBIO, which the SDK leaves out. MSG_DONTWAIT alone still waits for buffer space.
constexpr int kDoNotWaitForSpace = 0x20000;
// A local socket starts with 8 KiB.
constexpr int kSocketBufferBytes = 64 * 1024;

// There is no atomic way. The children of libuv, and ours, get only the descriptors that are named.
os::Result<DescriptorPair> closeOnExec(const std::array<int, 2>& ends) {
  DescriptorPair pair{Descriptor(ends[0]), Descriptor(ends[1])};
  for (const int end : ends) {
    if (fcntl(end, F_SETFD, FD_CLOEXEC) != 0) return lastError("fcntl");
  }
  return pair;
}

void widenSocket(int socket) {
  for (const int option : {SO_SNDBUF, SO_RCVBUF}) {
    setsockopt(socket, SOL_SOCKET, option, &kSocketBufferBytes, sizeof kSocketBufferBytes);
  }
}

Descriptor adoptSocket(int made) {
  Descriptor socket(made);
  if (!socket || fcntl(made, F_SETFD, FD_CLOEXEC) != 0) return {};
  widenSocket(made);
  return socket;
}

}  // namespace

os::Result<DescriptorPair> makePipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return lastError("pipe");
  return closeOnExec(ends);
}

os::Result<DescriptorPair> makeSocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return lastError("socketpair");
  for (const int end : ends) widenSocket(end);
  return closeOnExec(ends);
}

Descriptor makeSocket() {
  return adoptSocket(socket(AF_UNIX, SOCK_STREAM, 0));
}

Descriptor acceptSocket(int listener) {
  return adoptSocket(accept(listener, nullptr, nullptr));
}

ssize_t sendSome(int socket, std::string_view bytes) {
  return retryInterrupted(
      [&] { return send(socket, bytes.data(), bytes.size(), kDoNotWaitForSpace | MSG_NOSIGNAL); });
}

void closeDescriptorsFrom(int lowest) {
  const auto open = darwin::listDescriptors(getpid());
  if (!open) return;
  for (const proc_fdinfo& descriptor : *open) {
    if (descriptor.proc_fd >= lowest) close(descriptor.proc_fd);
  }
}

}  // namespace procguard::posix
