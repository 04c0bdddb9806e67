#include "posix/host/visible_members.h"

#include <algorithm>
#include <csignal>
#include <thread>

#include "os/features.h"
#include "os/process_handle.h"
#include "posix/kernel/process_queries.h"
#include "posix/members/freeze.h"
#include "posix/sys/clock.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kLongestThaw{1000};
constexpr std::chrono::microseconds kThawPause{100};

// A signal that finds a process suspended goes to whichever thread wakes first, not to the main
// one, and Python's handler then waits for ever. Nor would suspending help, as the process lives
// on.
auto handlersOf(int signal) {
  return [signal](const os::ProcessRow& row) {
    return signal != SIGKILL &&
           os::readFacts(row.ref(), {.politeSignal = signal, .isGlance = true}).handles;
  };
}

// Continues the members when it goes out of scope, so that an exception leaves none suspended.
class Thaw {
 public:
  // `rows` may grow meanwhile.
  Thaw(const os::VisibleTree& tree, const Rows& rows) : tree_(tree), rows_(rows) {}
  Thaw(const Thaw&) = delete;
  Thaw& operator=(const Thaw&) = delete;

  // Children first, lest a parent with job control find them suspended.
  ~Thaw() {
    const Clock::time_point limit = Clock::now() + kLongestThaw;
    std::for_each(rows_.rbegin(), rows_.rend(), [&](const os::ProcessRow& row) {
      if (!tree_.wasKilled(row)) resume(row, limit);
    });
  }

 private:
  // Another thread may hold the last descriptor for a moment.
  static void resume(const os::ProcessRow& row, Clock::time_point limit) {
    for (;;) {
      const os::Status sent = os::signalProcess(row.ref(), SIGCONT);
      if (sent || sent.error().code == os::kNoSuchProcess || os::isRefusal(sent.error())) return;
      if (Clock::now() >= limit) return;
      std::this_thread::sleep_for(kThawPause);
    }
  }

  const os::VisibleTree& tree_;
  const Rows& rows_;
};

}  // namespace

bool VisibleMembers::allRefuse() {
  if (isWithinReach(tree_.members())) return false;
  tree_.refresh();
  tree_.signal(tree_.members(), 0, false);
  return std::ranges::all_of(tree_.members(),
                             [this](const auto& row) { return tree_.refuses(row); });
}

os::Result<Rows> VisibleMembers::list() {
  tree_.refresh();
  return tree_.members();
}

Rows VisibleMembers::signalAll(Signals signals) {
  const int signal = *signals.begin();
  // A root that refuses our signals may have children that do not.
  if (!isWithinReach(tree_.members())) tree_.refresh();
  if (!tree_.withDescendants() || !isWithinReach(tree_.members())) {
    send(tree_.members(), signals);
    return tree_.members();
  }
  const Thaw thaw(tree_, tree_.members());
  if (!freezeAndWalk(*this, handlersOf(signal))) {
    tree_.doubt("The tree went on growing while it was being suspended");
  }
  send(tree_.members(), {signal});
  return tree_.members();
}

void VisibleMembers::signalSome(const Rows& rows, Signals signals) {
  if (!tree_.withDescendants() || !isWithinReach(rows)) return send(rows, signals);
  const Thaw thaw(tree_, rows);
  Rows mortal = rows;
  std::erase_if(mortal, handlersOf(*signals.begin()));
  freeze(mortal);
  if (mayHaveUnknownChildren(rows)) tree_.refresh();
  send(rows, {*signals.begin()});
}

// The killed cannot fork, so only a SIGKILL that failed for want of a descriptor is worth
// repeating.
Rows VisibleMembers::killSome() {
  if (isWithinReach(tree_.members())) signalAll({SIGKILL});
  return {};
}

// Whether suspending anybody could work, and could make a difference. With no descriptor free it
// cannot, and the attempt to continue them would hold up the caller for nothing.
bool VisibleMembers::isWithinReach(const Rows& rows) const {
  return std::ranges::any_of(rows, [this](const os::ProcessRow& row) {
    return !tree_.wasKilled(row) && !tree_.refuses(row) && os::signalProcess(row.ref(), 0);
  });
}

// It saves a walk of the whole tree for each of its levels.
bool VisibleMembers::mayHaveUnknownChildren(const Rows& rows) const {
  static const bool hasChildLists = os::features().childLists;
  if (rows.size() > 1 && !hasChildLists) return true;
  std::array<os::Pid, 256> children;
  return std::ranges::any_of(rows, [&](const os::ProcessRow& row) {
    const size_t count = signal_safe::readChildren(row.pid, children.data(), children.size());
    return count == children.size() ||
           !std::all_of(children.begin(), children.begin() + count,
                        [this](os::Pid child) { return tree_.knows(child); });
  });
}

void VisibleMembers::send(const Rows& rows, Signals signals) {
  for (const int signal : signals) {
    // SIGCONT is allowed within a session, so it says nothing about what a member refuses.
    if (signal == SIGCONT) {
      signalEach(rows, {SIGCONT});
    } else {
      tree_.signal(rows, signal, signal == SIGKILL);
    }
  }
}

}  // namespace procguard::posix
