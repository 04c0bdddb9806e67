#include "os/ports.h"

#include <algorithm>
#include <future>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "common/descendants.h"
#include "common/visible_tree.h"
#include "os/process_table.h"
#include "os/thread.h"
#include "posix/kernel/sockets.h"

namespace procguard::os {
namespace {

using posix::Socket;
using SocketsById = std::unordered_map<uint64_t, Socket>;

// Below this, starting a thread costs about as much as it saves.
constexpr size_t kPidsWorthTwoThreads = 64;

bool isGoneOrRefused(Error error) {
  return error.code == kNoSuchProcess || isRefusal(error);
}

// Those that these processes may have. With no processes, those of the caller's network.
Result<SocketsById> readSockets(const std::vector<ProcessRef>& processes, uint16_t port) {
  const auto listed =
      processes.empty() ? posix::listSockets() : posix::listSocketsAround(processes);
  if (!listed) return listed.error();
  SocketsById sockets;
  for (const Socket& socket : *listed) {
    if (port == 0 || socket.endpoint.port == port) sockets.emplace(socket.id, socket);
  }
  return sockets;
}

// Which of the sockets whoever has the pid has open.
Result<std::vector<uint64_t>> heldAmong(const SocketsById& sockets, Pid pid) {
  auto ids = posix::listSocketIdsOf(pid);
  if (ids) std::erase_if(*ids, [&](uint64_t id) { return !sockets.contains(id); });
  return ids;
}

Result<std::vector<ProcessRef>> findHoldersIn(std::span<const Pid> pids,
                                              const SocketsById& sockets) try {
  std::vector<ProcessRef> holders;
  for (const Pid pid : pids) {
    const auto held = heldAmong(sockets, pid);
    if (held && held->empty()) continue;
    const auto row = held ? readProcess(pid, Detail::Marker) : held.error();
    if (row) holders.push_back(row->ref());
    if (!row && !isGoneOrRefused(row.error())) return row.error();
  }
  return holders;
} catch (const std::bad_alloc&) {
  return Error{-ENOMEM, "malloc"};
}

// No kernel leads from a socket to its holders, so every descriptor on the machine is looked at.
Result<std::vector<ProcessRef>> findHolders(const SocketsById& sockets) {
  const auto pids = posix::listAllPids();
  if (!pids) return pids.error();
  const std::span all(*pids);
  if (all.size() < kPidsWorthTwoThreads) return findHoldersIn(all, sockets);

  const size_t half = all.size() / 2;
  const auto other = std::make_shared<std::packaged_task<Result<std::vector<ProcessRef>>()>>(
      [&] { return findHoldersIn(all.subspan(half), sockets); });
  auto pending = other->get_future();
  if (!startThread([other] { (*other)(); })) (*other)();
  auto holders = findHoldersIn(all.first(half), sockets);
  const auto more = pending.get();
  if (!more) return more.error();
  if (holders) holders->insert(holders->end(), more->begin(), more->end());
  return holders;
}

struct Attribution {
  std::vector<ListeningPort> ports;
  std::unordered_set<uint64_t> owned;
  std::vector<ProcessRef> unreadable;
};

Result<Attribution> attribute(const SocketsById& sockets,
                              const std::vector<ProcessRef>& processes) {
  Attribution found;
  for (const ProcessRef& process : processes) {
    const auto held = heldAmong(sockets, process.pid);
    if (held && held->empty()) continue;
    auto verified = held ? holdsPid(process) : held.error();
    // One that hides has no start marker, nor a directory whose absence would prove anything.
    if (process.start.startTime == 0) verified = Error{-EACCES};
    if (!verified && !isGoneOrRefused(verified.error())) return verified.error();
    if (!verified && isRefusal(verified.error())) found.unreadable.push_back(process);
    if (!verified || !*verified) continue;
    for (const uint64_t id : *held) {
      found.ports.push_back({sockets.at(id).endpoint, process});
      found.owned.insert(id);
    }
  }
  return found;
}

// Every socket with its owners, or with none. They were read around `processes`.
Result<std::vector<ListeningPort>> surveyMachine(const SocketsById& sockets,
                                                 const std::vector<ProcessRef>& processes) {
  if (sockets.empty()) return std::vector<ListeningPort>();
  const auto holders = findHolders(sockets);
  if (!holders) return holders.error();
  auto found = attribute(sockets, *holders);
  if (!found) return found.error();
  if (found->owned.size() == sockets.size()) return std::move(found->ports);

  // A socket that was closed during the search has no hidden owner.
  const auto remaining = readSockets(processes, 0);
  if (!remaining) return remaining.error();
  for (const auto& [id, socket] : sockets) {
    if (remaining->contains(id) && !found->owned.contains(id)) {
      found->ports.push_back({socket.endpoint, std::nullopt});
    }
  }
  return std::move(found->ports);
}

// Judged by its user, if that can be read.
void addSocketsThatMayBeOf(const ProcessRef& process, const SocketsById& sockets,
                           SocketsById& possible) {
  const auto row = readProcess(process.pid, Detail::Identity);
  const bool isGone =
      row ? row->state == ProcessState::Zombie || !sameStart(row->start, process.start)
          : row.error().code == kNoSuchProcess;
  if (isGone) return;
  for (const auto& [id, socket] : sockets) {
    if (!row || !row->user || row->user == std::to_string(socket.user))
      possible.emplace(id, socket);
  }
}

}  // namespace

Result<std::vector<ListeningPort>> listPorts(uint16_t port) {
  const auto sockets = readSockets({}, port);
  if (!sockets) return sockets.error();
  return surveyMachine(*sockets, {});
}

Result<std::vector<ListeningPort>> listPortsOf(const std::vector<ProcessRef>& processes,
                                               uint16_t port) {
  const auto sockets = readSockets(processes, port);
  if (!sockets) return sockets.error();
  if (sockets->empty()) return std::vector<ListeningPort>();
  auto found = attribute(*sockets, processes);
  if (!found) return found.error();

  SocketsById doubtful;
  for (const ProcessRef& process : found->unreadable)
    addSocketsThatMayBeOf(process, *sockets, doubtful);
  const auto others = surveyMachine(doubtful, found->unreadable);
  if (!others) return others.error();
  std::ranges::copy_if(*others, std::back_inserter(found->ports),
                       [](const ListeningPort& other) { return !other.owner; });
  return std::move(found->ports);
}

}  // namespace procguard::os
