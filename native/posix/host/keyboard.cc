#include "posix/host/keyboard.h"

#include "posix/host/pseudo_terminal.h"
#include "posix/host/watch_or_retry.h"
#include "posix/kernel/pipe_size.h"
#include "posix/kernel/terminal_quirks.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kLongestStepPause{200};
constexpr int kWaitedPerPause = 4;
// After this, a held line no longer keeps the next write waiting, which may be a Ctrl-C.
constexpr Milliseconds kStall{100};
constexpr size_t kMostHeldInputBytes = size_t{16} * 1024 * 1024;
// A program that is only starting may turn to keys, and would find ours in its line.
constexpr Milliseconds kHoldLineForUnknown{500};

}  // namespace

Keyboard::Keyboard(Descriptor master, Descriptor slave, os::TreeSink& sink, UnderLock underLock)
    : master_(std::move(master)),
      slave_(std::move(slave)),
      sink_(sink),
      underLock_(std::move(underLock)),
      input_(longestTypedLine()) {}

void Keyboard::write(std::string bytes) {
  if (!master_) return;
  if (replies_.hasAsker()) {
    refresh();
    if (readsLines(modes_)) replies_.dismissAsker(now_);
  }
  if (input_.size() == 0) inputWaitsSince_ = Clock::now();
  input_.add(std::move(bytes));
  owesDrained_ = true;
  wake();
}

void Keyboard::end() {
  if (!master_ || end_) return;
  end_.emplace(Clock::now());
  wake();
}

void Keyboard::answer(const std::string& reply) {
  if (!master_) return;
  const bool wereHeld = replies_.areHeld();
  replies_.add(reply, Clock::now());
  if (!wereHeld && replies_.areHeld()) wake();
}

void Keyboard::close() {
  stopTyping();
  slave_.reset();
}

void Keyboard::stopTyping() {
  timer_.reset();
  roomWatch_.reset();
  master_.reset();
  input_ = TypedInput(longestTypedLine());
  replies_ = {};
  end_.reset();
  offeredBytes_ = 0;
}

std::optional<AwaitedInput> Keyboard::describeIfIdle() {
  if (!master_ || end_ || input_.size() > 0 || replies_.areAwaited(Clock::now()) ||
      unreadInputIn(slave_.get()) > 0) {
    return std::nullopt;
  }
  return describeTerminal(master_.get(), slave_.get());
}

void Keyboard::review(std::string& output) {
  if (!master_) return;
  if (echoes_.areExpected()) echoes_.eraseFrom(output, hasUnreadOutput(), Clock::now());
  if (output.empty()) return;
  printedAt_ = Clock::now();
  const ScannedOutput scanned = scanner_.scan(output);
  if (!scanned.mayAsk && !replies_.hasAsker()) return;
  refresh();
  const Replies::Terminal seen = terminal();
  replies_.observe(seen, now_, scanned);
  settleOffer();
  replies_.noteQueries(seen, now_, scanned);
  if (replies_.isUnsettled() && !timer_) wake();
}

void Keyboard::wake() {
  stirredAt_ = Clock::now();
  timer_ = os::after(Milliseconds(0), underLock_([this] { step(); }));
}

void Keyboard::step() {
  if (!master_) return;
  refresh();
  if (replies_.hasAsker()) replies_.observe(terminal(), now_);
  settleOffer();
  if (owesDrained_ || input_.size() > 0) typeInput();
  if ((replies_.areHeld() || end_) && input_.size() == 0 && offeredBytes_ == 0 && isQueueEmpty()) {
    typeReplies();
    if (offeredBytes_ == 0) typeEndOfFile();
  }
  planNextStep();
}

void Keyboard::planNextStep() {
  timer_.reset();
  const bool hasMoreToType = input_.size() > 0 && !roomWatch_;
  if (!hasMoreToType && !end_ && !replies_.isUnsettled() && offeredBytes_ == 0) return;
  const Clock::time_point since = std::max(stirredAt_, readers_.lookBegunAt().value_or(stirredAt_));
  Milliseconds pause = std::chrono::floor<Milliseconds>(now_ - since) / kWaitedPerPause;
  if (const auto due = offerEndsAt()) pause = std::min(pause, timeUntil(*due));
  const bool isUnderWay = hasMoreToType && stirredAt_ >= now_;
  pause = isUnderWay ? Milliseconds(0) : std::clamp(pause, Milliseconds(1), kLongestStepPause);
  timer_ = os::after(pause, underLock_([this] { step(); }));
}

// An unfinished line does not show. The first look makes Linux take in all that was typed. If the
// terminal reads keys after that, all of it shows at the second, whatever the modes are by then.
bool Keyboard::isQueueEmpty() {
  if (unreadInputIn(slave_.get()) > 0) return false;
  refresh();
  if (unreadInputIn(slave_.get()) > 0) return false;
  if (!readsLines(modes_)) input_.noteLineTaken();
  return true;
}

void Keyboard::refresh() {
  modes_ = modesOf(master_.get());
  now_ = Clock::now();
}

Replies::Terminal Keyboard::terminal() const {
  return {readsLines(modes_), tcgetpgrp(master_.get())};
}

// Nobody if the modes have changed since the refresh, as what is typed depends on them.
Reader Keyboard::reader() {
  const Reader found = readers_.ask(master_.get(), slave_.get(), stirredAt_);
  return modesOf(master_.get()).c_lflag == modes_.c_lflag ? found : Reader::Nobody;
}

bool Keyboard::hasUnreadOutput() const {
  return isReadable(master_.get()) || unreadOutputIn(master_.get()) > 0;
}

void Keyboard::typeInput() {
  if (input_.size() > 0 && input_.next(modes_).empty()) releaseHeldLine();
  const std::string_view keys = input_.next(modes_);
  const ssize_t count = keys.empty() ? 0 : ::write(master_.get(), keys.data(), keys.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    reportDrained(false);
    return stopTyping();
  }
  if (count > 0) {
    input_.noteTyped(static_cast<size_t>(count), modes_);
    endOffer(true);
  }
  if (count >= static_cast<ssize_t>(keys.size())) {
    roomWatch_.reset();
  } else if (!roomWatch_) {
    const auto retry = [this] {
      roomWatch_.reset();
      step();
    };
    roomWatch_ = watchOrRetry(master_.get(), Readiness::Writable, underLock_([this] { step(); }),
                              underLock_(retry));
  }
  const bool isStalled = keys.empty() && now_ - inputWaitsSince_ >= kStall;
  if (isStalled) passSignalKey();
  if (input_.size() == 0 || (isStalled && input_.size() < kMostHeldInputBytes)) reportDrained(true);
}

void Keyboard::releaseHeldLine() {
  if (!isQueueEmpty() || !readsLines(modes_) || endOfFileKey().empty()) return;
  const Reader found = reader();
  const bool isTime = input_.isLineBegun() || now_ - stirredAt_ >= kHoldLineForUnknown;
  if (found == Reader::Nobody || (found == Reader::Unknown && !isTime)) return;
  if (!type(std::string(input_.endOfPiece()) + endOfFileKey())) return;
  echoes_.expect(endOfFileKey(), modes_, now_);
  input_.noteHandedOver();
  stirredAt_ = Clock::now();
}

// The key would wait behind a full queue, which it is about to flush anyway.
void Keyboard::passSignalKey() {
  const std::optional<char> key = input_.takeSignalKey(modes_);
  if (!key) return;
  if ((modes_.c_lflag & NOFLSH) == 0) tcflush(slave_.get(), TCIFLUSH);
  type({&*key, 1});
  stirredAt_ = Clock::now();
}

void Keyboard::reportDrained(bool open) {
  if (std::exchange(owesDrained_, false)) sink_.inputDrained(open);
}

void Keyboard::typeReplies() {
  if (!replies_.areHeld() || readsLines(modes_)) return;
  const Reader found = reader();
  std::string keys;
  for (const std::string& reply : replies_.offer(found, now_)) {
    keys += reply;
    echoes_.expect(reply, modes_, now_);
  }
  if (keys.empty()) return;
  if (!type(keys)) return replies_.endOffer(false, now_);
  offeredBytes_ = keys.size();
  if (found != Reader::Nobody) stirredAt_ = Clock::now();
}

void Keyboard::typeEndOfFile() {
  const bool byLines = readsLines(modes_);
  if (!end_ || !end_->suits(byLines, now_ - std::max(printedAt_, stirredAt_))) return;
  const bool isReplyAwaited = replies_.areAwaited(now_);
  if ((isReplyAwaited && !byLines) || endOfFileKey().empty()) return;
  const Reader found = reader();
  // Output that is unread after the reader was seen may be its query.
  if (byLines ? isReplyAwaited && found != Reader::Blocked : hasUnreadOutput()) return;
  if (!end_->offer(found, byLines, now_)) return;
  if (byLines) replies_.dismissAsker(now_);
  if (!type(endOfFileKey())) return end_->endOffer(false, now_);
  echoes_.expect(endOfFileKey(), modes_, now_);
  offeredBytes_ = 1;
  if (found == Reader::Blocked) stirredAt_ = Clock::now();
  if (!input_.isInMidLine()) return;
  // It has only handed over the user's last line.
  input_.noteLineTaken();
  endOffer(true);
}

std::string Keyboard::endOfFileKey() const {
  const cc_t key = modes_.c_cc[VEOF];
  return key == _POSIX_VDISABLE ? std::string() : std::string(1, static_cast<char>(key));
}

// For a few keys, when the kernel has room. Their echo is in the output when this returns.
bool Keyboard::type(std::string_view keys) {
  if (::write(master_.get(), keys.data(), keys.size()) <= 0) return false;
  isReadable(slave_.get());
  return true;
}

std::optional<Clock::time_point> Keyboard::offerEndsAt() const {
  return end_ && end_->offerEndsAt() ? end_->offerEndsAt() : replies_.offerEndsAt();
}

void Keyboard::settleOffer() {
  if (offeredBytes_ == 0) return;
  const size_t unread = unreadInputIn(slave_.get());
  const bool isEndOfFile = end_ && end_->offerEndsAt();
  const bool isUnwanted = !isEndOfFile && !replies_.hasAsker();
  const bool hasRunOut = unread == offeredBytes_ && offerEndsAt() && now_ >= offerEndsAt();
  // With more than ours in the queue, somebody else has typed too.
  if (unread == 0 || unread > offeredBytes_) return endOffer(true);
  if (isUnwanted || hasRunOut) endOffer(tcflush(slave_.get(), TCIFLUSH) != 0);
}

void Keyboard::endOffer(bool wasRead) {
  if (wasRead) stirredAt_ = Clock::now();
  if (std::exchange(offeredBytes_, 0) == 0) return;
  if (end_ && end_->offerEndsAt()) end_->endOffer(wasRead, now_);
  replies_.endOffer(wasRead, now_);
}

}  // namespace procguard::posix
