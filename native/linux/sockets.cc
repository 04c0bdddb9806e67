#include "posix/kernel/sockets.h"

#include <dirent.h>
#include <sys/stat.h>

#include <memory>
#include <set>

#include "linux/proc_lines.h"
#include "linux/process_reader.h"
#include "linux/socket_dump.h"
#include "linux/socket_text.h"

namespace procguard::posix {
namespace {

struct SocketTable {
  const char* file;
  int family;
  os::Protocol protocol;
};

constexpr std::array<SocketTable, 4> kSocketTables{{{"/net/tcp", AF_INET, os::Protocol::Tcp},
                                                    {"/net/tcp6", AF_INET6, os::Protocol::Tcp},
                                                    {"/net/udp", AF_INET, os::Protocol::Udp},
                                                    {"/net/udp6", AF_INET6, os::Protocol::Udp}}};

// As the process's network has it.
os::Status readSocketTable(os::Pid pid, const SocketTable& table, std::vector<Socket>& sockets) {
  const os::Status read = procfs::forEachLineIn(
      procfs::Path("/proc/", pid, table.file).get(), [&](std::string_view line) {
        if (auto socket = procfs::parseListener(line, table.protocol))
          sockets.push_back(std::move(*socket));
      });
  const bool lacksIpv6 = !read && read.error().code == -ENOENT && table.family == AF_INET6;
  return lacksIpv6 ? os::Done{} : read;
}

// Each network's tables are files of their own. Unlike `ns/net`, anybody may look at them. Zero if
// the process has exited or hides.
uint64_t networkOf(os::Pid pid) {
  struct stat table {};
  return stat(procfs::Path("/proc/", pid, "/net/tcp").get(), &table) == 0 ? table.st_ino : 0;
}

// Returns how many descriptors there are, sockets or not.
os::Result<size_t> addSocketIdsIn(const procfs::Path& path, std::vector<uint64_t>& ids) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.get()), closedir);
  if (!directory) return os::Error{errno == ENOENT ? os::kNoSuchProcess : -errno, "open /proc"};
  size_t count = 0;
  while (const dirent* entry = readdir(directory.get())) {
    if (entry->d_name[0] == '.') continue;
    ++count;
    // Long enough for the name of a socket.
    std::array<char, 32> target;
    const ssize_t size =
        readlinkat(dirfd(directory.get()), entry->d_name, target.data(), target.size());
    // A root that may not trace others can list the directory, but not follow its links.
    if (size < 0 && procfs::isDenied({-errno})) return lastError("readlink /proc");
    if (size < 0) continue;
    if (const auto id = procfs::parseSocketLink({target.data(), static_cast<size_t>(size)})) {
      ids.push_back(*id);
    }
  }
  return count;
}

}  // namespace

os::Result<std::vector<Socket>> listSockets() {
  if (const os::Status mount = procfs::checkMount(); !mount) return mount.error();
  std::vector<Socket> sockets;
  for (const SocketTable& table : kSocketTables) {
    if (const auto listed = sock_diag::listListeners(table.family, table.protocol)) {
      sockets.insert(sockets.end(), listed->begin(), listed->end());
    } else if (const os::Status read = readSocketTable(getpid(), table, sockets); !read) {
      return read.error();
    }
  }
  return sockets;
}

os::Result<std::vector<Socket>> listSocketsAround(const std::vector<os::ProcessRef>& processes) {
  auto sockets = listSockets();
  if (!sockets) return sockets;
  std::set<uint64_t> seen{0, networkOf(getpid())};
  for (const os::ProcessRef& process : processes) {
    const uint64_t network = networkOf(process.pid);
    if (seen.contains(network)) continue;
    os::Status read = os::Done{};
    for (const SocketTable& table : kSocketTables) {
      if (read) read = readSocketTable(process.pid, table, *sockets);
    }
    if (!read && !procfs::isMissing(read.error())) return read.error();
    // If the process has gone meanwhile, another may yet show the rest.
    if (networkOf(process.pid) == network) seen.insert(network);
  }
  return sockets;
}

os::Result<std::vector<uint64_t>> listSocketIdsOf(os::Pid pid) {
  std::vector<uint64_t> ids;
  auto count = addSocketIdsIn(procfs::Path("/proc/", pid, "/fd"), ids);
  if (count ? *count == 0 : procfs::isDenied(count.error())) {
    // Once the first thread has ended, the descriptors show only through the others. Its own
    // directory is then empty, and on some kernels belongs to root.
    const os::Pid thread = procfs::newestThreadOf(pid);
    if (thread != pid)
      count = addSocketIdsIn(procfs::Path("/proc/", pid, "/task/", thread, "/fd"), ids);
  }
  if (!count) return count.error();
  return ids;
}

Listening readListening(os::Pid pid) {
  const auto ids = listSocketIdsOf(pid);
  if (!ids || ids->empty()) return {};
  const auto isItsOwn = [&](uint64_t id) { return std::ranges::find(*ids, id) != ids->end(); };
  Listening listening;
  const auto look = [&](std::string_view line) {
    if (const auto id = procfs::parseUnixListener(line); id && isItsOwn(*id))
      listening.onPath = true;
  };
  static_cast<void>(procfs::forEachLineIn(procfs::Path("/proc/", pid, "/net/unix").get(), look));
  const auto sockets = listSockets();
  listening.onPort = sockets && std::ranges::any_of(*sockets, [&](const Socket& socket) {
                       return socket.endpoint.protocol == os::Protocol::Tcp && isItsOwn(socket.id);
                     });
  return listening;
}

os::Result<std::vector<os::Pid>> listAllPids() {
  return procfs::listPids();
}

}  // namespace procguard::posix
