#include "posix/kernel/sockets.h"

#include <sys/proc_info.h>
#include <sys/sysctl.h>

#include "darwin/libproc_calls.h"
#include "darwin/pcb_list.h"

namespace procguard::posix {
namespace {

// libproc shows only the caller's own user's descriptors. This shows every socket.
os::Result<std::vector<Socket>> listSocketsOf(os::Protocol protocol) {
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

}  // namespace

os::Result<std::vector<Socket>> listSockets() {
  auto sockets = listSocketsOf(os::Protocol::Tcp);
  if (!sockets) return sockets;
  const auto more = listSocketsOf(os::Protocol::Udp);
  if (!more) return more.error();
  sockets->insert(sockets->end(), more->begin(), more->end());
  return sockets;
}

// macOS has one network.
os::Result<std::vector<Socket>> listSocketsAround(const std::vector<os::ProcessRef>&) {
  return std::vector<Socket>();
}

os::Result<std::vector<uint64_t>> listSocketIdsOf(os::Pid pid) {
  const auto descriptors = darwin::listDescriptors(pid);
  if (!descriptors) {
    const os::Error error = descriptors.error();
    return error.code == -ENOENT ? os::Error{-EPERM, error.call} : error;
  }
  std::vector<uint64_t> ids;
  for (const proc_fdinfo& descriptor : *descriptors) {
    if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    const auto info =
        darwin::readDescriptorInfo<socket_fdinfo>(pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO);
    if (!info) continue;
    const socket_info& socket = info->psi;
    if (socket.soi_kind == SOCKINFO_TCP) {
      ids.push_back(
          darwin::socketId(os::Protocol::Tcp, socket.soi_proto.pri_tcp.tcpsi_ini.insi_gencnt));
    } else if (socket.soi_kind == SOCKINFO_IN && socket.soi_protocol == IPPROTO_UDP) {
      ids.push_back(darwin::socketId(os::Protocol::Udp, socket.soi_proto.pri_in.insi_gencnt));
    }
  }
  return ids;
}

Listening readListening(os::Pid pid) {
  Listening listening;
  const auto descriptors = darwin::listDescriptors(pid);
  if (!descriptors) return listening;
  for (const proc_fdinfo& descriptor : *descriptors) {
    if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET) continue;
    const auto info =
        darwin::readDescriptorInfo<socket_fdinfo>(pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO);
    if (!info || (info->psi.soi_options & SO_ACCEPTCONN) == 0) continue;
    (info->psi.soi_kind == SOCKINFO_UN ? listening.onPath : listening.onPort) = true;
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
