#include "posix/host/captured_pipes.h"

#include <fcntl.h>
#include <termios.h>

#include <algorithm>

#include "posix/host/start_relay.h"
#include "posix/host/watch_or_retry.h"
#include "posix/kernel/pipe_size.h"

namespace procguard::posix {
namespace {

constexpr size_t kTerminalReadBytes = 4096;
// Larger chunks, and the strings made of them, would each be given fresh pages.
constexpr size_t kTerminalChunkBytes = size_t{28} * 1024;
constexpr size_t kMoreThanTerminalHolds = size_t{128} * 1024;
// Longer than a spinner rests between two frames.
constexpr Milliseconds kQuietOfPoller{500};

// Appends the result of one read. False at the end of the stream, which for a terminal is EIO.
bool readOnce(int descriptor, size_t most, std::string& bytes) {
  const size_t before = bytes.size();
  bytes.resize(before + most);
  const ssize_t count = retryInterrupted([&] { return ::read(descriptor, &bytes[before], most); });
  const bool open = count > 0 || (count < 0 && errno == EAGAIN);
  bytes.resize(before + static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return open;
}

bool readTerminal(int master, size_t enough, std::string& bytes) {
  for (;;) {
    const size_t before = bytes.size();
    if (!readOnce(master, kTerminalReadBytes, bytes)) return false;
    if (bytes.size() == before || bytes.size() >= enough) return true;
  }
}

}  // namespace

void CapturedPipes::Pipe::close() {
  watch.reset();
  descriptor.reset();
}

void CapturedPipes::add(int slot, Descriptor pipe) {
  if (slot == STDIN_FILENO) {
    input_ = &inputPipe_.emplace(std::move(pipe), *sink_, underLock());
    return;
  }
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  outputs_.push_back({.slot = slot, .descriptor = std::move(pipe)});
}

os::Status CapturedPipes::addTerminal(PseudoTerminal terminal, bool isInput) {
  // The poller takes one watch for each descriptor.
  Descriptor master(fcntl(terminal.master.get(), F_DUPFD_CLOEXEC, 0));
  if (!master) return lastError("dup");
  keyboard_.emplace(std::move(master), std::move(terminal.slave), *sink_, underLock());
  if (isInput) input_ = &*keyboard_;
  add(STDOUT_FILENO, std::move(terminal.master));
  outputs_.back().isTerminal = true;
  return os::Done{};
}

UnderLock CapturedPipes::underLock() {
  return [this](std::function<void()> step) {
    return [self = shared_from_this(), step = std::move(step)] {
      const std::lock_guard lock(self->mutex_);
      step();
    };
  };
}

std::vector<int> CapturedPipes::outputDescriptors() {
  const std::lock_guard lock(mutex_);
  std::vector<int> descriptors;
  for (const Pipe& pipe : outputs_) descriptors.push_back(pipe.descriptor.get());
  return descriptors;
}

void CapturedPipes::forEachOutput(const std::function<void(int)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const Pipe& pipe : outputs_) visit(pipe.descriptor.get());
}

void CapturedPipes::announceOutputTo(Announce announce) {
  const std::lock_guard lock(mutex_);
  announce_ = std::move(announce);
}

void CapturedPipes::start() {
  const std::lock_guard lock(mutex_);
  watchOutputs();
}

void CapturedPipes::flush(bool last) {
  const std::lock_guard lock(mutex_);
  for (Pipe& pipe : outputs_) read(pipe, kMoreThanTerminalHolds);
  if (!last) return;
  if (keyboard_) keyboard_->close();
  if (inputPipe_) inputPipe_->close();
  sink_.reset();
  announce_ = nullptr;
  rooms_.clear();
  if (isRelayed_) std::ranges::for_each(outputs_, &Pipe::close);
  // This read meets the end of the stream, unless a writer outlives the tree.
  for (Pipe& pipe : outputs_) read(pipe, kMoreThanTerminalHolds);
  watchOutputs();
}

os::Result<std::shared_ptr<os::Relay>> CapturedPipes::relayOutput(const os::RelayOrder& order) {
  const std::lock_guard lock(mutex_);
  std::vector<int> open;
  for (const Pipe& pipe : outputs_) {
    if (pipe.descriptor && !isRelayed_) open.push_back(pipe.descriptor.get());
  }
  const std::string unlogged = order.takeUnlogged();
  if (open.empty() && unlogged.empty()) return std::shared_ptr<os::Relay>();
  auto relay = startRelay(order, open, unlogged);
  if (!relay) return relay;
  isRelayed_ = true;
  for (Pipe& pipe : outputs_) pipe.watch.reset();
  if (!sink_) std::ranges::for_each(outputs_, &Pipe::close);
  return relay;
}

bool CapturedPipes::isRelayed() {
  const std::lock_guard lock(mutex_);
  return isRelayed_;
}

void CapturedPipes::relayLeftovers() {
  if (!leftoversRelay_.empty()) static_cast<void>(relayOutput({.keeperPath = leftoversRelay_}));
}

void CapturedPipes::watchOutputs() {
  if (isRelayed_) return;
  for (Pipe& pipe : outputs_) {
    if (!pipe.descriptor || pipe.watch) continue;
    const auto serve = [self = shared_from_this(), &pipe](bool again) {
      std::unique_lock lock(self->mutex_);
      const bool hasOutput =
          self->announce_ && (pipe.isTerminal || unreadOutputIn(pipe.descriptor.get()) > 0);
      const auto announce = hasOutput ? self->announce_ : nullptr;
      if (announce) {
        lock.unlock();
        announce(false);
        lock.lock();
      }
      if (again) pipe.watch.reset();
      self->read(pipe, kTerminalChunkBytes);
      if (again) self->watchOutputs();
      lock.unlock();
      // This thread may have been held up before the read, which then took later output too.
      if (announce) announce(true);
    };
    pipe.watch = watchOrRetry(
        pipe.descriptor.get(), Readiness::Readable, [serve] { serve(false); },
        [serve] { serve(true); });
  }
}

// Takes no more than is there now, or about `ofTerminal` bytes, so a flush ends however fast the
// writer is.
void CapturedPipes::read(Pipe& pipe, size_t ofTerminal) {
  if (!pipe.descriptor || isRelayed_) return;
  const int descriptor = pipe.descriptor.get();
  std::string bytes;
  const bool open =
      pipe.isTerminal
          ? readTerminal(descriptor, ofTerminal, bytes)
          : readOnce(descriptor, std::max<size_t>(unreadOutputIn(descriptor), 1), bytes);
  if (pipe.isTerminal && keyboard_) keyboard_->review(bytes);
  if (!bytes.empty()) trafficAt_ = Clock::now();
  if (!bytes.empty() && sink_ && !sink_->output(pipe.slot, std::move(bytes))) pipe.watch.reset();
  if (open) return;
  pipe.close();
  // An empty chunk tells of the end.
  if (sink_) sink_->output(pipe.slot, {});
}

void CapturedPipes::writeInput(std::string bytes) {
  const std::lock_guard lock(mutex_);
  trafficAt_ = Clock::now();
  if (input_ != nullptr) input_->write(std::move(bytes));
}

void CapturedPipes::endInput() {
  const std::lock_guard lock(mutex_);
  if (input_ != nullptr) input_->end();
}

void CapturedPipes::answer(const std::string& reply) {
  const std::lock_guard lock(mutex_);
  if (keyboard_) keyboard_->answer(reply);
}

// Negative without a terminal, and once that has ended.
int CapturedPipes::master() const {
  const auto found = std::ranges::find_if(outputs_, &Pipe::isTerminal);
  return found == outputs_.end() ? -1 : found->descriptor.get();
}

os::Status CapturedPipes::resize(os::TerminalSize size) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::none_of(outputs_, &Pipe::isTerminal)) return TreeStreams::resize(size);
  return master() < 0 ? os::Done{} : resizeTerminal(master(), size);
}

std::optional<CapturedPipes::TerminalModes> CapturedPipes::terminalModes() {
  const std::lock_guard lock(mutex_);
  termios modes{};
  if (tcgetattr(master(), &modes) != 0) return std::nullopt;
  return TerminalModes{(modes.c_lflag & ECHO) != 0, (modes.c_lflag & ICANON) != 0};
}

std::optional<os::Pid> CapturedPipes::foreground() {
  const std::lock_guard lock(mutex_);
  const os::Pid group = tcgetpgrp(master());
  return group > 0 ? std::optional(group) : std::nullopt;
}

// The order matters. With no input under way, a member that is then seen waiting has had it all.
// With no output unread or new after that, the sink has the question that the member asked, and it
// was no query.
std::optional<os::InputWaiter> CapturedPipes::findWaiter(
    const std::vector<os::ProcessRow>& members) {
  std::unique_lock lock(mutex_);
  const auto input = input_ != nullptr ? input_->describeIfIdle() : std::nullopt;
  if (!input) return std::nullopt;
  const Clock::time_point trafficBefore = trafficAt_;
  lock.unlock();
  std::optional<os::InputWaiter> waiter = waiters_.find(members, *input).waiter;
  lock.lock();
  const auto hasOutput = [](const Pipe& pipe) { return isReadable(pipe.descriptor.get()); };
  if (!waiter || trafficAt_ != trafficBefore || std::ranges::any_of(outputs_, hasOutput)) {
    return std::nullopt;
  }
  return waiter->isBlocked || Clock::now() - trafficAt_ >= kQuietOfPoller ? waiter : std::nullopt;
}

}  // namespace procguard::posix
