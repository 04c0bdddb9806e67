// A socket's inode number stands in for its generation.
#include <netinet/in.h>
#include <sys/proc_info.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <algorithm>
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

struct Entry {
  xinpcb_n internet;
  uint32_t user = 0;
  int state = 0;
};

void addEntries(std::vector<Entry>& entries, const std::string& table) {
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
    entries.push_back({internet, user, state == 10 ? TSI_S_LISTEN : TSI_S_ESTABLISHED});
  }
}

std::vector<Entry> entriesOf(const std::string& protocol) {
  std::vector<Entry> entries;
  addEntries(entries, protocol);
  addEntries(entries, protocol + "6");
  return entries;
}

bool isCallers(const Entry& entry) {
  const std::string name = "socket:[" + std::to_string(entry.internet.generation) + "]";
  return std::ranges::any_of(numbersIn("/proc/self/fd"), [&](int descriptor) {
    return readLink("/proc/self/fd/" + std::to_string(descriptor)) == name;
  });
}

// Linux's tables leave out a socket that is not bound.
void describeEnds(const std::string& protocol, uint64_t inode, socket_info& info) {
  auto& [ends, state] = info.soi_proto.pri_tcp;
  ends.insi_gencnt = inode;
  for (const Entry& entry : entriesOf(protocol)) {
    if (entry.internet.generation != inode) continue;
    ends.insi_fport = entry.internet.foreignPort;
    ends.insi_lport = entry.internet.localPort;
    ends.insi_vflag = entry.internet.versions;
    std::memcpy(&ends.insi_laddr, entry.internet.localAddress, sizeof ends.insi_laddr);
    state = entry.state;
  }
}

}  // namespace

int listSockets(const char* name, void* old, size_t* size) {
  const std::string protocol(name + std::strlen("net.inet."), 3);
  std::string list;
  // A count that reads as the kind of a record.
  appendRecord(list, xinpgen{.count = 0x10});
  for (const Entry& entry : entriesOf(protocol)) {
    // As macOS 27 answers a user other than root.
    if (lacks("foreign-sockets") && !isCallers(entry)) continue;
    appendRecord(list, entry.internet);
    appendRecord(list, xsocket_n{.user = entry.user});
    appendRecord(list, xsockbuf_n{});
    if (protocol == "tcp") appendRecord(list, xtcpcb_n{.state = entry.state});
  }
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
  info = {};
  if (std::string_view(protocol).starts_with("TCP")) {
    info.soi_protocol = IPPROTO_TCP;
    info.soi_kind = SOCKINFO_TCP;
    describeEnds("tcp", file.st_ino, info);
  }
  if (std::string_view(protocol).starts_with("UDP")) {
    info.soi_protocol = IPPROTO_UDP;
    info.soi_kind = SOCKINFO_IN;
    describeEnds("udp", file.st_ino, info);
  }
  if (std::string_view(protocol).starts_with("UNIX")) info.soi_kind = SOCKINFO_UN;
  if (listens(pid, descriptor)) info.soi_options = SO_ACCEPTCONN;
  return size;
}
