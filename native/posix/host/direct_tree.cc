#include "posix/host/direct_tree.h"

#include <csignal>

#include "os/process_handle.h"
#include "posix/host/event_thread.h"
#include "posix/host/exit_watch.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kLongestZombieWait{500};

}  // namespace

DirectTree::DirectTree(TreeSurroundings around, DirectLeader leader, Backstop backstop,
                       TreeTerms terms)
    : HostedTree(std::move(around)),
      leader_(leader),
      politeStop_(terms.policy.stop),
      holding_(leader, std::move(backstop), politeStop_.signal),
      life_(holding_, withOutputs(std::move(terms))) {}

TreeTerms DirectTree::withOutputs(TreeTerms terms) {
  if (pipes().outputDescriptors().empty()) return terms;
  terms.forEachOutput = [this](const auto& visit) { pipes().forEachOutput(visit); };
  return terms;
}

void DirectTree::start() {
  const std::lock_guard lock(mutex_);
  pipes().announceOutputTo([this, self = shared_from_this()](bool isTaken) { noteRead(isTaken); });
  hostEndWatch_ = onHostEnd(locked([this] {
    life_.stopPolitely();
    advance();
  }));
  watchLeader();
  schedule(life_.nextWake());
}

// As locked(), but the event thread does not wait for a caller that is reading a large tree.
std::function<void()> DirectTree::whenFree(std::function<void()> callback) {
  return [this, self = shared_from_this(), callback = std::move(callback)] {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return callback();
    // The timer owns itself, until it has fired.
    const auto retry = std::make_shared<std::unique_ptr<os::Subscription>>();
    *retry = os::after(Milliseconds(1), [retry, again = whenFree(callback)] { again(); });
  };  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}

// After a suspension, the pipes are ready before the timers. What waits in them must be seen first.
// One that began in the middle of a read has left nothing to see.
void DirectTree::noteRead(bool isTaken) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return noteReading();
  const Clock::time_point now = Clock::now();
  if (now >= wakeAt_) {
    if (isTaken) life_.assumeBlocked();
    advance();
  }
  life_.noteRead(now);
}

void DirectTree::watchLeader() {
  const auto check = [leader = leader_] {
    return leader.isOurChild ? peekExit(leader.process.pid).has_value() : hasExited(leader.process);
  };
  const auto onExit = [this] {
    advance();
    // macOS announces an exit a moment before there is a zombie to see.
    if (!leaderWatch_) return;
    leaderWatch_ =
        os::after(leaderLooks_.next(kLongestZombieWait), whenFree([this] { watchLeader(); }));
  };
  leaderWatch_ = watchExit(leader_.process, check, whenFree(onExit));
}

void DirectTree::stop(os::StopRequest request) {
  const std::lock_guard lock(mutex_);
  if (life_.isOver()) return;
  life_.stop(request);
  schedule(Milliseconds(0));
}

void DirectTree::kill() {
  const std::lock_guard lock(mutex_);
  if (life_.isOver()) return;
  life_.stop({SIGKILL});
  step();
  schedule(Milliseconds(0));
}

void DirectTree::release() {
  const std::lock_guard lock(mutex_);
  if (life_.isOver()) return;
  life_.release();
  step();
  schedule(Milliseconds(0));
}

bool DirectTree::signalLeader(int signal) {
  const std::lock_guard lock(mutex_);
  if (holding_.leaderStatus()) return false;
  life_.noteLeaderSignal(signal);
  if (!leader_.isOurChild) return static_cast<bool>(os::signalProcess(leader_.process, signal));
  // A zombie takes no signal, but its exit has not been reported yet, and Node says true here.
  return peekExit(leader_.process.pid) || ::kill(leader_.process.pid, signal) == 0;
}

bool DirectTree::signalMembers(int signal) {
  const std::lock_guard lock(mutex_);
  return life_.signalMembers(signal);
}

os::Result<Rows> DirectTree::members() {
  const std::lock_guard lock(mutex_);
  if (life_.isOver()) return Rows();
  auto rows = holding_.members().list();
  holding_.registerTargets();
  return rows;
}

os::Result<os::Usage> DirectTree::usage() {
  const std::lock_guard lock(mutex_);
  return life_.usage();
}

void DirectTree::setTimeout(Milliseconds timeout) {
  const std::lock_guard lock(mutex_);
  if (life_.isOver()) return;
  life_.setTimeout(timeout);
  schedule(Milliseconds(0));
}

void DirectTree::attend(bool owesInput) {
  const std::lock_guard lock(mutex_);
  if (!life_.isOver()) life_.attend(owesInput);
}

void DirectTree::step() {
  if (hasUnnotedRead_.exchange(false)) life_.noteRead();
  os::TreeUpdate update = life_.advance();
  if (update.end && !life_.isReleased() && update.end->unverified.empty()) {
    update.end->unverified = holding_.blindSpot();
  }
  if (life_.wasStopped()) holding_.noteStop();
  if (life_.isOver()) holding_.letGo();
  holding_.registerTargets();
  if (update.end) hostEndWatch_.reset();
  if (life_.hasExited() || (life_.isOver() && !leader_.isOurChild)) leaderWatch_.reset();
  if (!update.isEmpty()) unreported_.push_back(std::move(update));
}

void DirectTree::advance() {
  step();
  for (auto& update : std::exchange(unreported_, {})) report(std::move(update), life_.wasStopped());
  schedule(life_.nextWake());
}

void DirectTree::schedule(std::optional<Milliseconds> pause) {
  wakeAt_ = pause ? Clock::now() + *pause : Clock::time_point::max();
  timer_ = pause ? os::after(*pause, whenFree([this] { advance(); })) : nullptr;
}

}  // namespace procguard::posix
