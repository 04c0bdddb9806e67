#include "posix/host/keeper_tree.h"

#include <csignal>

#include "os/process_handle.h"
#include "posix/host/event_thread.h"
#include "posix/kernel/pipe_size.h"
#include "posix/kernel/standard_streams.h"
#include "posix/kernel/terminal_quirks.h"
#include "posix/sys/liveness.h"

namespace procguard::posix {
namespace {

using Topic = protocol::Question::Topic;

// Most commands have ended by then, and never pay for a second watch.
constexpr Milliseconds kLeaderWatchDelay{250};
constexpr Milliseconds kKeeperRetry{100};

}  // namespace

KeeperTree::KeeperTree(TreeSurroundings around, KeeperLink keeper, os::TreePolicy policy)
    : HostedTree(std::move(around)),
      keeper_(std::move(keeper)),
      leader_(keeper_->leads.leader),
      policy_(std::move(policy)),
      watchdog_(policy_) {}

void KeeperTree::start() {
  const std::lock_guard lock(mutex_);
  pipes().announceOutputTo([announce = locked([this] { announceOutput(); })](bool) { announce(); });
  listen();
  leaderWatch_ = os::after(kLeaderWatchDelay, locked([this] { watchLeader(); }));
  watchKeeper();
  receiveUnread();
}

void KeeperTree::stop(os::StopRequest request) {
  const std::lock_guard lock(mutex_);
  if (!isHeld()) return;
  tell(request);
  // The watchdog would take those that are kept for overdue.
  if (!request.keepsNohup && watchdog_.expectKill(request)) watchKeeper();
}

void KeeperTree::kill() {
  stop({SIGKILL});
}

void KeeperTree::abandon() {
  stop(policy_.stop);
}

void KeeperTree::release() {
  const std::lock_guard lock(mutex_);
  if (!isHeld() || watchdog_.expectsKill()) return;
  released_ = true;
  if (keeper_) keeper_->backstop.disarm();
  tell(protocol::Release{pipes().isRelayed()});
}

bool KeeperTree::signalLeader(int signal) {
  const std::lock_guard lock(mutex_);
  if (exited_) return false;
  // Directly if we can, so that the signal is pending when we return, as it is in Node.
  const os::Status sent = os::signalProcess(leader_, signal);
  if (!keeper_ || (!sent && sent.error().code == -EPERM)) return static_cast<bool>(sent);
  if (!sent || signal == SIGTERM) tell(protocol::Signal{signal, true, static_cast<bool>(sent)});
  return true;
}

bool KeeperTree::signalMembers(int signal) {
  const std::lock_guard lock(mutex_);
  if (isHeld()) tell(protocol::Signal{signal, false});
  return isHeld();
}

os::Result<Rows> KeeperTree::members() {
  std::unique_lock lock(mutex_);
  auto answer = ask(Topic::Members, lock);
  if (rescue_) return rescue_->members().list();
  if (!answer) return keeper_ ? descendantsOf(*keeper_) : Rows();
  if (answer->error != 0) return os::Error{answer->error, "listProcesses"};
  return std::move(answer->members);
}

os::Result<os::Usage> KeeperTree::usage() {
  std::unique_lock lock(mutex_);
  if (const auto answer = ask(Topic::Usage, lock)) return answer->usage;
  if (keeper_ && !keeper_->socket.isClosed()) return os::Error{os::kTimedOut, os::kKeeperStep};
  // It has exited, and its last words may not have been taken yet.
  return keeper_ ? keeper_->lastUsage() : lastUsage_;
}

void KeeperTree::setTimeout(Milliseconds timeout) {
  const std::lock_guard lock(mutex_);
  if (!isHeld() || watchdog_.expectsKill()) return;
  tell(protocol::Timeout{timeout});
  watchdog_.setTimeout(timeout);
  watchKeeper();
}

void KeeperTree::attend(bool owesInput) {
  const std::lock_guard lock(mutex_);
  if (isHeld()) tell(protocol::Attend{owesInput});
}

void KeeperTree::noteReading() {
  const std::lock_guard lock(mutex_);
  announceOutput();
}

void KeeperTree::noteClosed(int slot) {
  const std::lock_guard lock(mutex_);
  if (isHeld() && !canReopenPipes()) tell(protocol::Closed{slot});
}

void KeeperTree::listen() {
  if (!keeper_) return;
  auto watch =
      whenReady(keeper_->socket.descriptor(), Readiness::Readable, locked([this] { receive(); }));
  const auto tryAgain = [this] {
    listen();
    receive();
  };
  socketWatch_ = watch ? std::move(*watch) : os::after(kKeeperRetry, locked(tryAgain));
}

void KeeperTree::tell(protocol::Message message) {
  if (!keeper_) return;
  keeper_->tell(std::move(message));
  // The socket is full only after a flood of signals. A release must not be left behind in here.
  while (keeper_->socket.hasUnsent() && keeper_->socket.await(kKeeperRetry)) {
    keeper_->socket.flush();
  }
}

// The event thread needs the lock meanwhile, and brings the answer.
std::optional<protocol::Answer> KeeperTree::ask(Topic topic, std::unique_lock<std::mutex>& lock) {
  if (!keeper_) return std::nullopt;
  const KeeperLink::Answer answer = keeper_->pose(topic);
  for (Milliseconds waited{0}; waited < kLongestAnswer; waited += kSlice) {
    if (answered_.wait_for(lock, kSlice, [&] { return *answer || !keeper_; })) break;
    keeper_->socket.flush();
    keeper_->wake();
  }
  return std::move(*answer);
}

// Before the read, so that output is always in the pipe or on its way to the keeper as a notice.
// A command that ends in a moment never pays for one.
void KeeperTree::announceOutput() {
  const Clock::time_point now = Clock::now();
  const os::Deadlines& deadlines = watchdog_.deadlines();
  const bool matters =
      deadlines.idle.count() > 0 || watchdog_.expectsKill() ||
      (deadlines.total.count() > 0 && now > startedAt_ + policy::kHostAbsence / 2) ||
      watchdog_.isLingering();
  if (!matters || !isHeld() || now < nextOutputNotice_) return;
  nextOutputNotice_ = now + policy::kOutputNoticeInterval;
  if (keeper_) keeper_->tell(protocol::Output{});
}

void KeeperTree::receive() {
  if (!keeper_) return;
  // Whoever waits for an answer wakes once the lock is free.
  answered_.notify_all();
  while (auto update = keeper_->nextUpdate()) accept(std::move(*update));
  if (keeper_->socket.isClosed() && !awaitsKeepersExit()) onKeeperGone();
}

// What was read along with another message would never make the socket ready.
void KeeperTree::receiveUnread() {
  if (!keeper_ || !keeper_->hasUnread()) return;
  unreadTimer_ = os::after(Milliseconds(0), locked([this] { receive(); }));
}

void KeeperTree::accept(os::TreeUpdate update) {
  if (update.exit) {
    // The report reads what waits, and by now some of that may be a leftover's.
    exited_ = true;
    watchdog_.noteLeaderExit();
    nextOutputNotice_ = {};
    size_t unread = 0;
    if (!update.end) pipes().forEachOutput([&](int output) { unread += unreadOutputIn(output); });
    if (unread > 0) announceOutput();
    leaderWatch_.reset();
  }
  if (update.settled) watchdog_.noteSettled();
  if ((update.exit || update.settled) && !update.end) watchKeeper();
  if (update.timedOut && watchdog_.expectKill(policy_.stop)) watchKeeper();
  ended_ = ended_ || update.end;
  if (update.end) watchdog_.addOwnKills(*update.end);
  const bool stopping = watchdog_.expectsKill() || update.leaderWasStopped;
  // Whoever waits for a stop should find the keeper gone too, and it is about to be.
  if (stopping && !released_ && exited_ && update.end && update.end->survivors.empty() &&
      update.end->spared.empty() && update.end->unverified.empty()) {
    heldBack_ = std::move(update);
    return;
  }
  report(std::move(update), stopping);
}

// A keeper that somebody stopped would not tell us of the leader's exit.
void KeeperTree::watchLeader() {
  if (exited_ || !keeper_) return;
  const auto wakeKeeper = [this] {
    if (!keeper_ || exited_) return;
    keeper_->wake();
    leaderWatch_ = os::after(kKeeperRetry, locked([this] { watchLeader(); }));
  };
  leaderWatch_ = os::onExit(leader_, locked(wakeKeeper));
}

void KeeperTree::watchKeeper() {
  const auto check = [this] {
    receive();
    if (!keeper_ || (ended_ && !heldBack_.end)) return;
    watchdog_.check(*keeper_);
    watchKeeper();
  };
  const auto pause = watchdog_.nextCheck();
  timer_ = pause ? os::after(*pause, locked(check)) : nullptr;
}

// macOS closes the socket of a session's leader, and then holds up its exit until the terminal's
// output has been read. This is the thread that reads it, so it must not block in a wait.
bool KeeperTree::awaitsKeepersExit() {
  if (!keeper_->leadsSession() || peekExit(keeper_->pid)) return false;
  if (!keeper_->socket.isAtEnd()) ::kill(keeper_->pid, SIGKILL);
  pipes().forEachOutput(restartOutput);
  pipes().flush(false);
  socketWatch_ = os::after(exitLooks_.next(kKeeperRetry), locked([this] { receive(); }));
  return true;
}

void KeeperTree::onKeeperGone() {
  socketWatch_.reset();
  leaderWatch_.reset();
  timer_.reset();
  std::optional<KeeperLink> gone = std::exchange(keeper_, std::nullopt);
  if (!gone) return;
  const bool wasKilled = !ended_ && !released_;
  if (wasKilled && gone->leadsSession()) gone->leads.addMembersOfSession();
  gone->finish();
  lastUsage_ = gone->lastUsage();
  if (wasKilled) {
    rescue_ = std::make_unique<Rescue>(gone->leads, std::move(gone->backstop));
    return rescue();
  }
  if (!std::exchange(ended_, true)) heldBack_.end.emplace();
  report(std::exchange(heldBack_, {}), !released_);
  awaitExitWithoutKeeper();
}

void KeeperTree::rescue() {
  os::TreeUpdate update = rescue_->advance();
  if (update.end) {
    watchdog_.addOwnKills(*update.end);
    if (exited_) update.exit.reset();
    exited_ = exited_ || update.exit;
    update.leaderWasStopped = watchdog_.expectsKill();
    ended_ = true;
    report(std::move(update), true);
    awaitExitWithoutKeeper();
  }
  const auto pause = rescue_->nextWake();
  timer_ = pause ? os::after(*pause, locked([this] { rescue(); })) : nullptr;
}

void KeeperTree::awaitExitWithoutKeeper() {
  if (exited_) return;
  const auto reportLostStatus = [this] {
    exited_ = true;
    leaderWatch_.reset();
    report({.exit = os::ExitStatus{}}, false);
  };
  leaderWatch_ = os::onExit(leader_, locked(reportLostStatus));
}

}  // namespace procguard::posix
