// Parsers for what /proc says of sockets. They are pure and accept any bytes.
#pragma once

#include <optional>
#include <string_view>

#include "posix/kernel/sockets.h"

namespace procguard::procfs {

// TCP_LISTEN, and TCP_CLOSE, which is the state of a UDP socket that has no peer.
constexpr uint32_t listeningState(os::Protocol protocol) {
  return protocol == os::Protocol::Tcp ? 10 : 7;
}

// From a line of `net/tcp`, `net/udp` or their IPv6 twins. Empty unless the socket listens.
std::optional<posix::Socket> parseListener(std::string_view line, os::Protocol protocol);

// The id, from a line of `net/unix`. Empty unless the socket listens.
std::optional<uint64_t> parseUnixListener(std::string_view line);

// From the target of a link in `fd`. Empty unless that is a socket.
std::optional<uint64_t> parseSocketLink(std::string_view target);

}  // namespace procguard::procfs
