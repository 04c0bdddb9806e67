// /proc names the system call that a thread sleeps in, with its arguments. Those lead to the
// descriptors that it waits to read: directly, through its memory, or through an epoll instance.
#include "posix/kernel/input_waits.h"

#include <poll.h>

#include <algorithm>
#include <climits>

#include "linux/proc_files.h"
#include "linux/wait_text.h"
#include "os/features.h"

namespace procguard::posix {
namespace {

// A busy server waits on very many sockets. The input was opened before those.
constexpr uint64_t kDescriptorsLookedAt = 1024;
// The same on every architecture, and missing from old headers.
constexpr long kEpollPwait2 = 441;

using procfs::BlockedCall;

struct Awaited {
  std::vector<int> reads;
  // There is one, and no timeout or other descriptor. That is as good as a read, and line editors
  // wait so.
  bool isAll = false;
};

// Unlike stat, this cannot hang on the file's own file system.
std::string descriptorTarget(os::Pid pid, int descriptor) {
  const std::string path = "/proc/" + std::to_string(pid) + "/fd/" + std::to_string(descriptor);
  std::array<char, 64> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

template <typename Item>
std::vector<Item> readArrayOf(os::Pid pid, uint64_t address, uint64_t count) {
  if (address == 0) return {};
  const auto memory = procfs::openFile(procfs::Path("/proc/", pid, "/mem").get());
  if (!memory) return {};
  std::vector<Item> items(count);
  const ssize_t size =
      pread(memory->get(), items.data(), count * sizeof(Item), static_cast<off_t>(address));
  items.resize(static_cast<size_t>(std::max<ssize_t>(size, 0)) / sizeof(Item));
  return items;
}

std::vector<int> selectedIn(os::Pid pid, const BlockedCall& call, uint64_t set) {
  // An int, so the upper half of the register means nothing.
  const uint64_t count =
      std::min<uint64_t>(static_cast<uint32_t>(call.first), kDescriptorsLookedAt);
  const auto bits = readArrayOf<uint8_t>(pid, set, (count + CHAR_BIT - 1) / CHAR_BIT);
  std::vector<int> descriptors;
  for (size_t bit = 0; bit < std::min<uint64_t>(count, bits.size() * CHAR_BIT); ++bit) {
    if (((bits[bit / CHAR_BIT] >> (bit % CHAR_BIT)) & 1) != 0) {
      descriptors.push_back(static_cast<int>(bit));
    }
  }
  return descriptors;
}

Awaited awaitedInSelect(os::Pid pid, const BlockedCall& call) {
  std::vector<int> reads = selectedIn(pid, call, call.second);
  const bool hasTimeout = call.fifth != 0;
  const bool isAll = reads.size() == 1 && !hasTimeout && selectedIn(pid, call, call.third).empty();
  return {std::move(reads), isAll};
}

Awaited awaitedInPoll(os::Pid pid, const BlockedCall& call) {
  const bool hasTimeout =
      call.number == SYS_ppoll ? call.third != 0 : static_cast<int>(call.third) >= 0;
  const uint64_t count =
      std::min<uint64_t>(static_cast<uint32_t>(call.second), kDescriptorsLookedAt);
  Awaited awaited{.isAll = count == 1 && !hasTimeout};
  for (const pollfd& entry : readArrayOf<pollfd>(pid, call.first, count)) {
    if ((entry.events & POLLIN) != 0) awaited.reads.push_back(entry.fd);
  }
  return awaited;
}

Awaited awaitedInEpoll(os::Pid pid, int epoll) {
  const auto info = procfs::readWhole(procfs::Path("/proc/", pid, "/fdinfo/", epoll).get());
  return {procfs::parseEpollReads(info ? std::string_view(*info) : "", kDescriptorsLookedAt)};
}

// A poll that was suspended and continued goes on under another number, as a sleep does.
bool sleepsInPoll(os::Pid thread) {
  std::array<char, 128> buffer;
  const auto where = procfs::readStart(procfs::Path("/proc/", thread, "/wchan").get(), buffer);
  return where && where->find("poll") != std::string_view::npos;
}

Awaited awaitedIn(const BlockedCall& call, os::Pid thread) {
  switch (call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_splice:
      return {{static_cast<int>(call.first)}, true};
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return awaitedInSelect(thread, call);
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return awaitedInPoll(thread, call);
    case SYS_restart_syscall:
      return sleepsInPoll(thread) ? awaitedInPoll(thread, call) : Awaited{};
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case kEpollPwait2:
      return awaitedInEpoll(thread, static_cast<int>(call.first));
    default:
      return {};
  }
}

// Under an emulator such as qemu-user, /proc has the numbers of another processor's calls.
bool seesOwnCall() {
  std::array<char, 256> buffer;
  const auto thread = static_cast<os::Pid>(syscall(SYS_gettid));
  const auto text =
      procfs::readStart(procfs::Path("/proc/self/task/", thread, "/syscall").get(), buffer);
  const long number = procfs::parseBlockedCall(text ? *text : "").number;
  return number == SYS_read || number == SYS_pread64;
}

}  // namespace

bool canSeeInputWaits() {
  if (os::isDisabled("syscall-file") || !seesOwnCall()) return false;
  // Yama's levels: 1 lets a process look at its descendants, 2 lets only root, and 3 nobody.
  std::array<char, 16> buffer;
  const auto level = procfs::readStart("/proc/sys/kernel/yama/ptrace_scope", buffer);
  return !level || !(level->starts_with('3') || (level->starts_with('2') && geteuid() != 0));
}

// Readers take turns, and keep theirs while they sleep. One that will not wait for its turn is
// refused, even if it wants no bytes. It needs a descriptor of its own: the command shares `slave`.
bool hasBlockedReader(int slave) {
  if (os::isDisabled("read-probe")) return false;
  const Descriptor own(open(procfs::Path("/proc/self/fd/", slave).get(),
                            O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  char none = 0;
  return own && read(own.get(), &none, 0) < 0 && errno == EAGAIN;
}

std::string nameOfInput(int descriptor) {
  return descriptorTarget(getpid(), descriptor);
}

InputWait inputWaitOf(os::Pid pid, const std::string& input, bool isTerminal) {
  using Kind = InputWait::Kind;
  InputWait found;
  const auto look = [&](os::Pid thread) {
    if (found.kind == Kind::Blocked || found.kind == Kind::Hidden) return;
    std::array<char, 256> buffer;
    const auto text = procfs::readStart(procfs::Path("/proc/", thread, "/syscall").get(), buffer);
    if (!text && procfs::isDenied(text.error())) found.kind = Kind::Hidden;
    if (!text) return;
    const Awaited awaited = awaitedIn(procfs::parseBlockedCall(*text), thread);
    for (const int descriptor : awaited.reads) {
      const std::string target = descriptorTarget(thread, descriptor);
      if (target != input && !(isTerminal && target == "/dev/tty")) continue;
      found = {awaited.isAll ? Kind::Blocked : Kind::Polls, target != input};
      return;
    }
  };
  const os::Status listed =
      procfs::forEachPidIn(procfs::Path("/proc/", pid, "/task").get(), AT_FDCWD, look);
  return listed ? found : InputWait{};
}

}  // namespace procguard::posix
