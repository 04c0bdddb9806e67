#include "posix/kernel/sockets.h"

#include <sys/proc_info.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "darwin/libproc_calls.h"
#include "darwin/pcb_list.h"

namespace procguard::posix {
namespace {

// Shows other users' sockets, as libproc does not. From macOS 27 on it shows a caller other than
// root only the calling process's, and reports no error.
os::Result<std::vector<Socket>> readTable(os::Protocol protocol) {
  const char* name =
      protocol == os::Protocol::Tcp ? "net.inet.tcp.pcblist_n" : "net.inet.udp.pcblist_n";
  for (std::string list;;) {
    size_t size = 0;
    if (sysctlbyname(name, nullptr, &size, nullptr, 0) != 0) break;
    list.resize(std::max(size, list.size() * 2));
    size = list.size();
    if (sysctlbyname(name, list.data(), &size, nullptr, 0) == 0) {
      return darwin::parsePcbList({list.data(), size}, protocol);
    }
    if (errno != ENOMEM) break;
  }
  return lastError("sysctl net.inet");
}

os::Result<std::vector<Socket>> readTables() {
  auto sockets = readTable(os::Protocol::Tcp);
  if (!sockets) return sockets;
  const auto more = readTable(os::Protocol::Udp);
  if (!more) return more.error();
  sockets->insert(sockets->end(), more->begin(), more->end());
  return sockets;
}

// Lowest descriptor first.
os::Result<std::vector<socket_info>> describeSocketsOf(os::Pid pid) {
  const auto descriptors = darwin::listDescriptors(pid);
  if (!descriptors) return descriptors.error();
  std::vector<socket_info> sockets;
  for (const proc_fdinfo& descriptor : *descriptors) {
    if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    const auto info =
        darwin::readDescriptorInfo<socket_fdinfo>(pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO);
    if (info) sockets.push_back(info->psi);
  }
  return sockets;
}

std::optional<Socket> asListener(const socket_info& socket) {
  const bool isTcp = socket.soi_kind == SOCKINFO_TCP;
  const bool listens = isTcp ? socket.soi_proto.pri_tcp.tcpsi_state == TSI_S_LISTEN
                             : socket.soi_kind == SOCKINFO_IN && socket.soi_protocol == IPPROTO_UDP;
  if (!listens) return std::nullopt;
  const in_sockinfo& ends = isTcp ? socket.soi_proto.pri_tcp.tcpsi_ini : socket.soi_proto.pri_in;
  if (ends.insi_lport == 0 || ends.insi_fport != 0) return std::nullopt;
  const os::Protocol protocol = isTcp ? os::Protocol::Tcp : os::Protocol::Udp;
  // A socket of both versions has both bits.
  std::string address = (ends.insi_vflag & INI_IPV6) != 0
                            ? formatAddress(AF_INET6, &ends.insi_laddr.ina_6)
                            : formatAddress(AF_INET, &ends.insi_laddr.ina_46.i46a_addr4);
  // The int holds 16 bits in network order.
  const uint16_t port = ntohs(static_cast<uint16_t>(ends.insi_lport));
  return Socket{.id = darwin::socketId(protocol, ends.insi_gencnt),
                .endpoint = {protocol, std::move(address), port},
                .user = geteuid()};
}

// A process that has gone, or is another user's, adds none.
void addListenersOf(os::Pid pid, std::vector<Socket>& sockets) {
  const auto described = describeSocketsOf(pid);
  if (!described) return;
  for (const socket_info& socket : *described) {
    if (auto listener = asListener(socket)) sockets.push_back(std::move(*listener));
  }
}

}  // namespace

os::Result<std::vector<Socket>> listSockets() {
  auto sockets = readTables();
  if (!sockets) return sockets;
  const auto pids = listAllPids();
  if (!pids) return pids.error();
  for (const os::Pid pid : *pids) addListenersOf(pid, *sockets);
  return sockets;
}

os::Result<std::vector<Socket>> listSocketsAround(const std::vector<os::ProcessRef>& processes) {
  auto sockets = readTables();
  if (!sockets) return sockets;
  for (const os::ProcessRef& process : processes) addListenersOf(process.pid, *sockets);
  return sockets;
}

os::Result<std::vector<uint64_t>> listSocketIdsOf(os::Pid pid) {
  const auto described = describeSocketsOf(pid);
  if (!described) {
    const os::Error error = described.error();
    return error.code == -ENOENT ? os::Error{-EPERM, error.call} : error;
  }
  std::vector<uint64_t> ids;
  for (const socket_info& socket : *described) {
    if (const auto listener = asListener(socket)) ids.push_back(listener->id);
  }
  return ids;
}

Listening readListening(os::Pid pid) {
  Listening listening;
  const auto described = describeSocketsOf(pid);
  if (!described) return listening;
  for (const socket_info& socket : *described) {
    if ((socket.soi_options & SO_ACCEPTCONN) == 0) continue;
    (socket.soi_kind == SOCKINFO_UN ? listening.onPath : listening.onPort) = true;
  }
  return listening;
}

os::Result<std::vector<os::Pid>> listAllPids() {
  auto pids = darwin::listPids(PROC_ALL_PIDS);
  // Pid 0 is the kernel.
  if (pids) std::erase(*pids, 0);
  return pids;
}

}  // namespace procguard::posix
