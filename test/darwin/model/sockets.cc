// A socket's inode number stands in for its generation.
#include <netinet/in.h>
#include <sys/proc_info.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <cstring>
#include <fstream>

#include "tasks.h"

namespace {

// XNU's records, field by field as far as they are read, so that the parser's offsets are checked
// against a compiler's.
#pragma pack(push, 4)
struct xinpgen {
  uint32_t length = sizeof(xinpgen), count = 0;
  uint64_t generation = 0, socketGeneration = 0;
};
struct xinpcb_n {
  uint32_t length = sizeof(xinpcb_n), kind = 0x10;
  uint64_t handle = 0;
  uint16_t foreignPort = 0, localPort = 0;
  uint64_t protocolHandle = 0, generation = 0;
  uint32_t flags = 0, flow = 0;
  uint8_t versions = 0, timeToLive = 0, protocol = 0;
  uint32_t foreignAddress[4]{}, localAddress[4]{}, rest[6]{};
};
struct xsocket_n {
  uint32_t length = sizeof(xsocket_n), kind = 0x1;
  uint64_t handle = 0;
  int16_t type = 0;
  uint32_t options = 0;
  int16_t linger = 0, state = 0;
  uint64_t controlBlock = 0;
  int32_t protocol = 0, family = 0;
  int16_t queued = 0, incomplete = 0, backlog = 0, timeout = 0, error = 0;
  uint32_t group = 0, urgentMark = 0, user = 0, rest[9]{};
};
struct xsockbuf_n {
  uint32_t length = sizeof(xsockbuf_n), kind = 0x2, rest[6]{};
};
struct xtcpcb_n {
  uint32_t length = sizeof(xtcpcb_n), kind = 0x20;
  uint64_t segments = 0;
  int32_t duplicateAcks = 0, timers[4]{}, state = 0, rest[41]{};
};
#pragma pack(pop)

template <typename Record>
void appendRecord(std::string& list, const Record& record) {
  list.append(reinterpret_cast<const char*>(&record), sizeof record);
  list.resize((list.size() + 7) / 8 * 8);
}

void appendSockets(std::string& list, const std::string& table) {
  const bool isIpv6 = table.ends_with('6');
  std::ifstream file("/proc/self/net/" + table);
  for (std::string line; std::getline(file, line);) {
    char address[33]{};
    unsigned localPort = 0, foreignPort = 0, state = 0, user = 0;
    unsigned long inode = 0;
    if (std::sscanf(line.c_str(), "%*d: %32[0-9A-F]:%x %*[0-9A-F]:%x %x %*s %*s %*s %u %*s %lu",
                    address, &localPort, &foreignPort, &state, &user, &inode) != 6) {
      continue;
    }
    xinpcb_n internet{
        .foreignPort = htons(foreignPort), .localPort = htons(localPort), .generation = inode};
    internet.versions = isIpv6 ? 3 : 1;
    for (int word = 0; word < (isIpv6 ? 4 : 1); ++word) {
      internet.localAddress[isIpv6 ? word : 3] =
          std::stoul(std::string(&address[word * 8], 8), nullptr, 16);
    }
    appendRecord(list, internet);
    appendRecord(list, xsocket_n{.user = user});
    appendRecord(list, xsockbuf_n{});
    if (table.starts_with("tcp")) appendRecord(list, xtcpcb_n{.state = state == 10 ? 1 : 4});
  }
}

}  // namespace

int listSockets(const char* name, void* old, size_t* size) {
  const std::string protocol(name + std::strlen("net.inet."), 3);
  std::string list;
  // A count that reads as the kind of a record.
  appendRecord(list, xinpgen{.count = 0x10});
  appendSockets(list, protocol);
  appendSockets(list, protocol + "6");
  appendRecord(list, xinpgen{.count = 0x1});
  if (old != nullptr && *size < list.size()) return failWith(ENOMEM, -1);
  *size = old == nullptr ? list.size() : list.copy(static_cast<char*>(old), *size);
  return 0;
}

static bool listens(int pid, int descriptor) {
  const int process = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  const int copy = static_cast<int>(syscall(SYS_pidfd_getfd, process, descriptor, 0));
  int accepts = 0;
  socklen_t size = sizeof accepts;
  getsockopt(copy, SOL_SOCKET, SO_ACCEPTCONN, &accepts, &size);
  close(copy);
  close(process);
  return accepts != 0;
}

int describeSocket(int pid, int descriptor, void* buffer, int size) {
  const std::string path = procPath(pid, "fd/") + std::to_string(descriptor);
  struct stat file {};
  char protocol[32]{};
  if (stat(path.c_str(), &file) != 0 ||
      getxattr(path.c_str(), "system.sockprotoname", protocol, sizeof protocol - 1) < 0) {
    return failWith(EBADF, 0);
  }
  socket_info& info = static_cast<socket_fdinfo*>(buffer)->psi;
  info = {0, SOCKINFO_GENERIC, {{file.st_ino}}};
  if (std::string_view(protocol).starts_with("TCP"))
    info = {IPPROTO_TCP, SOCKINFO_TCP, {{file.st_ino}}};
  if (std::string_view(protocol).starts_with("UDP"))
    info = {IPPROTO_UDP, SOCKINFO_IN, {{file.st_ino}}};
  if (std::string_view(protocol).starts_with("UNIX")) info.soi_kind = SOCKINFO_UN;
  if (listens(pid, descriptor)) info.soi_options = SO_ACCEPTCONN;
  return size;
}
