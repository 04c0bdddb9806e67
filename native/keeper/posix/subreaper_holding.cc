#include "keeper/posix/subreaper_holding.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "os/process_table.h"
#include "posix/kernel/process_queries.h"
#include "posix/sys/liveness.h"

namespace procguard::keeper {
namespace {

// Reaping without bound would starve the timers when members fork and exit in a loop.
constexpr int kMostReapedAtOnce = 256;
constexpr int kMostRoundsBeforeListing = 64;
constexpr os::Pid kLargestPid = 4 * 1024 * 1024;
constexpr os::Pid kProbeSpan = 16 * 1024;

bool hasChild(idtype_t kind, os::Pid id) {
  siginfo_t info{};
  return waitid(kind, static_cast<id_t>(id), &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

os::ProcessRow describe(os::Pid child) {
  auto row = os::readProcess(child, os::Detail::Basic);
  return row ? std::move(*row) : os::ProcessRow{.pid = child};
}

}  // namespace

void SubreaperHolding::look() {
  int reaped = 0;
  while (reaped < kMostReapedAtOnce && reapOne(-1) > 0) ++reaped;
  moreToReap_ = reaped == kMostReapedAtOnce;
}

std::optional<os::Milliseconds> SubreaperHolding::nextLook() const {
  return moreToReap_ ? std::optional(os::Milliseconds(0)) : std::nullopt;
}

bool SubreaperHolding::isEmpty() {
  return !hasChild(P_ALL, 0);
}

// Reading a zombie costs more than reaping it. Under a storm of forks, each listing would leave the
// next one more of them, until the machine had no pid left.
os::Result<Rows> SubreaperHolding::list() {
  look();
  for (int round = 0; moreToReap_ && round < kMostRoundsBeforeListing; ++round) look();
  return withoutZombies(listWithZombies());
}

os::Result<Rows> SubreaperHolding::listWithZombies() {
  const auto self = os::readProcess(getpid(), os::Detail::Marker);
  if (!self) return self.error();
  return os::listDescendants(self->ref(), os::Detail::Marker);
}

Rows SubreaperHolding::signalAllAfter(os::Result<Rows>&& listed, Signals signals) {
  if (listed) {
    signalListed(*listed, signals);
    return std::move(*listed);
  }
  if (leaderStatus_) return {};
  for (const int signal : signals) kill(leaderHasOwnGroup_ ? -leader_ : leader_, signal);
  return {describe(leader_)};
}

void SubreaperHolding::signalListed(const Rows& rows, Signals signals) {
  // One call reaches the leader's whole group, with whoever joined it during the walk.
  const bool byGroup = leaderHasOwnGroup_ && !leaderStatus_;
  for (const int signal : signals) {
    if (byGroup) kill(-leader_, signal);
  }
  for (const os::ProcessRow& row : rows) {
    if (*signals.begin() == SIGKILL && row.ppid == getpid()) killed_.insert(row.pid);
    // The row is older than the call, and a member may have left the group in between.
    if (byGroup && getpgid(row.pid) == leader_) continue;
    if (isHidden(row.ref()) && row.ppid == getpid()) {
      for (const int signal : signals) kill(row.pid, signal);
    } else {
      signalEach({row}, signals);
    }
  }
}

// Newest first, and with its group: a member that forks and exits in a loop is the newest child,
// and its own child is in its group until that calls setsid. Only then is anything read or reaped.
Rows SubreaperHolding::killSome() {
  const std::vector<os::Pid> children = findChildren();
  for (auto child = children.rbegin(); child != children.rend(); ++child) {
    kill(-*child, SIGKILL);
    kill(*child, SIGKILL);
  }
  Rows addressed;
  for (const os::Pid child : children) {
    const auto status = posix::peekExit(child);
    const bool endedByItself = status && status->signal != SIGKILL;
    if (!endedByItself && killed_.insert(child).second) addressed.push_back(describe(child));
    if (status) reapOne(child);
  }
  return addressed;
}

os::Pid SubreaperHolding::reapOne(os::Pid which) {
  int status = 0;
  const os::Pid reaped = waitpid(which, &status, WNOHANG);
  if (reaped == leader_ && !leaderStatus_) leaderStatus_ = posix::toExitStatus(status);
  killed_.erase(reaped);
  return reaped;
}

std::vector<os::Pid> SubreaperHolding::findChildren() {
  auto children = posix::listOwnChildren();
  // kill(-1) must be out of the question, whatever the list says.
  if (children) std::erase_if(*children, [](os::Pid child) { return child <= 1; });
  if (children && !children->empty()) return std::move(*children);
  return isEmpty() ? std::vector<os::Pid>() : probeForChildren();
}

// Without /proc, waitid still tells our children from all other pids. They mostly lie just above
// our own, so the search starts there and ends a little past the last find.
std::vector<os::Pid> SubreaperHolding::probeForChildren() {
  std::vector<os::Pid> found;
  std::copy_if(killed_.begin(), killed_.end(), std::back_inserter(found),
               [](os::Pid child) { return hasChild(P_PID, child); });
  if (!found.empty()) return found;
  const os::Pid self = getpid();
  for (os::Pid step = 1, end = kLargestPid; step < end; ++step) {
    const os::Pid candidate = (self + step) % kLargestPid;
    if (candidate <= 1 || !hasChild(P_PID, candidate)) continue;
    found.push_back(candidate);
    end = std::min(kLargestPid, step + kProbeSpan);
  }
  return found;
}

}  // namespace procguard::keeper
