// The three forms in which a kernel lists its sockets.
#include "common/disabled.cc"
#include "darwin/pcb_list.cc"
#include "fuzz.h"
#include "linux/socket_dump.cc"
#include "linux/socket_text.cc"

using namespace procguard;

namespace {

constexpr os::Protocol kProtocols[] = {os::Protocol::Tcp, os::Protocol::Udp};

template <typename Value>
std::string bytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Random bytes rarely make a good record, so the input also overwrites part of a good one.
std::string damaged(std::string good, std::string_view input) {
  if (input.empty()) return good;
  return good.replace(static_cast<uint8_t>(input[0]) % good.size(), input.size() - 1,
                      input.substr(1));
}

// What each form is made to say, and must be read as saying.
struct Listener {
  in6_addr address;
  uint32_t id;
  uint32_t user;
  uint16_t port;

  bool is(const posix::Socket& socket, uint64_t expectedId) const {
    const os::Endpoint endpoint{os::Protocol::Tcp, posix::formatAddress(AF_INET6, &address), port};
    return socket.endpoint == endpoint && socket.user == user && socket.id == expectedId;
  }
};

void checkText(const Listener& listener, std::string_view input) {
  const uint32_t* words = listener.address.s6_addr32;
  char line[200];
  std::snprintf(line, sizeof line, "  0: %08X%08X%08X%08X:%04X 0:0 0A 0:0 0:0 0 %u 0 %u 1",
                words[0], words[1], words[2], words[3], listener.port, listener.user, listener.id);
  const auto socket = procfs::parseListener(line, os::Protocol::Tcp);
  REQUIRE(socket && listener.is(*socket, listener.id));
  REQUIRE(!procfs::parseListener(line, os::Protocol::Udp));
  for (const os::Protocol protocol : kProtocols) {
    procfs::parseListener(input, protocol);
    procfs::parseListener(damaged(line, input), protocol);
  }

  const std::string columns = " 0001 01 " + std::to_string(listener.id) + " " + std::string(input);
  REQUIRE(procfs::parseUnixListener("0: 00000002 00000000 00010000" + columns) == listener.id);
  REQUIRE(!procfs::parseUnixListener("0: 00000002 00000000 00000000" + columns));
  procfs::parseUnixListener(input);

  procfs::parseSocketLink("socket:[" + std::string(input));
  REQUIRE(procfs::parseSocketLink("socket:[" + std::to_string(listener.id) + "]") == listener.id);
  // A file's name cannot pass for a socket.
  REQUIRE(!procfs::parseSocketLink("/" + std::string(input)));
}

void checkNetlink(const Listener& listener, std::string_view input) {
  inet_diag_msg body{
      .idiag_family = AF_INET6, .idiag_uid = listener.user, .idiag_inode = listener.id};
  body.id.idiag_sport = htons(listener.port);
  std::memcpy(body.id.idiag_src, &listener.address, sizeof listener.address);
  const std::string part =
      bytesOf(nlmsghdr{NLMSG_LENGTH(sizeof body), SOCK_DIAG_BY_FAMILY}) + bytesOf(body);
  const std::string whole =
      part + bytesOf(nlmsghdr{NLMSG_LENGTH(sizeof(int)), NLMSG_DONE}) + bytesOf(0);

  using sock_diag::Reply;
  std::vector<posix::Socket> sockets;
  const auto parse = [&](std::string_view bytes) {
    return sock_diag::parseReply(bytes, os::Protocol::Tcp, sockets);
  };
  REQUIRE(parse(whole) == Reply::Complete && sockets.size() == 1);
  REQUIRE(listener.is(sockets[0], listener.id));
  REQUIRE(parse(part) == Reply::Partial);
  REQUIRE(parse(whole.substr(0, input.size() % whole.size())) != Reply::Complete);
  parse(input);
  parse(damaged(whole, input));
}

std::string pcbRecord(uint32_t size, uint32_t kind) {
  return (bytesOf(size) + bytesOf(kind)).append(size - 2 * sizeof size, '\0');
}

void checkPcbList(const Listener& listener, std::string_view input) {
  const uint64_t generation = uint64_t{listener.id} + 1;
  const std::string list = pcbRecord(104, 0x10)
                               .replace(18, 2, bytesOf(htons(listener.port)))
                               .replace(28, 8, bytesOf(generation))
                               .replace(44, 1, "\3")
                               .replace(64, 16, bytesOf(listener.address)) +
                           pcbRecord(104, 0x1).replace(64, 4, bytesOf(listener.user)) +
                           pcbRecord(208, 0x20).replace(36, 4, bytesOf(1));
  const auto sockets = darwin::parsePcbList(list + std::string(input), os::Protocol::Tcp);
  if (listener.port != 0) {
    REQUIRE(!sockets.empty());
    REQUIRE(listener.is(sockets[0], darwin::socketId(os::Protocol::Tcp, generation)));
  }
  for (const os::Protocol protocol : kProtocols) {
    darwin::parsePcbList(input, protocol);
    for (const posix::Socket& socket : darwin::parsePcbList(damaged(list, input), protocol)) {
      REQUIRE(socket.endpoint.port != 0 && !socket.endpoint.address.empty());
    }
  }

  // Flows with no generation are still told apart.
  std::string flow = list;
  flow.replace(28, 8, 8, '\0').replace(18, 2, "\1\1");
  const auto flows =
      darwin::parsePcbList(std::string(flow).replace(18, 2, "\2\2") + flow, os::Protocol::Tcp);
  REQUIRE(flows.size() == 2 && flows[0].id != flows[1].id);
}

}  // namespace

void fuzz(std::string_view input) {
  Listener listener{};
  input.copy(reinterpret_cast<char*>(&listener), sizeof listener);
  checkText(listener, input);
  checkNetlink(listener, input);
  checkPcbList(listener, input);
}
