// The sockets that os::Endpoint describes, and who has them open.
#pragma once

#include <arpa/inet.h>

#include <array>
#include <vector>

#include "os/ports.h"

namespace procguard::posix {

struct Socket {
  // Tells it from every other socket that is open.
  uint64_t id = 0;
  os::Endpoint endpoint;
  // Who created it.
  uint32_t user = 0;
};

// Those of the caller's network, whoever has them. Here and below, one may come twice: the first
// has the surer `user`.
os::Result<std::vector<Socket>> listSockets();

// All that these processes may have, in whichever network, perhaps among others.
os::Result<std::vector<Socket>> listSocketsAround(const std::vector<os::ProcessRef>& processes);

// The ids of all that whoever has the pid has open, lowest descriptor first, perhaps among those of
// other sockets. Fails with kNoSuchProcess if nobody has it, and with EACCES or EPERM if the
// process cannot be read.
os::Result<std::vector<uint64_t>> listSocketIdsOf(os::Pid pid);

struct Listening {
  // On a Unix socket, and on a TCP port.
  bool onPath = false;
  bool onPort = false;
};
// Neither, if the process cannot be read.
Listening readListening(os::Pid pid);

os::Result<std::vector<os::Pid>> listAllPids();

// `bytes` is an in_addr or an in6_addr.
inline std::string formatAddress(int family, const void* bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, bytes, text.data(), text.size());
  return text.data();
}

}  // namespace procguard::posix
