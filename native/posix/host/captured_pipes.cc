#include "posix/host/captured_pipes.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include "posix/host/event_thread.h"
#include "posix/kernel/input_waits.h"
#include "posix/kernel/pipe_size.h"
#include "posix/kernel/signal_quirks.h"

namespace procguard::posix {
namespace {

constexpr size_t kTerminalReadBytes = 4096;
// Larger chunks, and the strings made of them, would each be given fresh pages.
constexpr size_t kTerminalChunkBytes = size_t{28} * 1024;
constexpr size_t kMoreThanTerminalHolds = size_t{128} * 1024;
constexpr os::Milliseconds kRetryPause{10};
constexpr os::Milliseconds kLongestRepeatPause{500};
constexpr int kMostRepeatsToKeyReader = 3;

// If the kernel refuses one more watch, the callback runs from a timer and has to ask again.
std::unique_ptr<os::Subscription> watchOrRetry(int descriptor, Readiness readiness,
                                               const std::function<void()>& onReady,
                                               std::function<void()> retry) {
  auto watch = whenReady(descriptor, readiness, onReady);
  return watch ? std::move(*watch) : os::after(kRetryPause, std::move(retry));
}

Descriptor duplicate(const Descriptor& original) {
  return Descriptor(fcntl(original.get(), F_DUPFD_CLOEXEC, 0));
}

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

// Unlike FIONREAD, this also sees what Linux is still moving to the other end of a terminal.
bool isReadable(int descriptor) {
  pollfd entry{.fd = descriptor, .events = POLLIN};
  return poll(&entry, 1, 0) > 0 && (entry.revents & POLLIN) != 0;
}

}  // namespace

void CapturedPipes::Pipe::close() {
  watch.reset();
  descriptor.reset();
}

void CapturedPipes::add(int slot, Descriptor pipe) {
  fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  if (slot == 0) keepSigpipeFromOtherThreads(pipe.get());
  (slot == 0 ? input_ : outputs_.emplace_back()) = {.slot = slot, .descriptor = std::move(pipe)};
}

os::Status CapturedPipes::addTerminal(PseudoTerminal terminal, bool isInput) {
  if (isInput) {
    // The poller takes one watch for each descriptor.
    Descriptor keyboard = duplicate(terminal.master);
    if (!keyboard) return lastError("dup");
    input_ = {.descriptor = std::move(keyboard), .isTerminal = true};
  }
  add(STDOUT_FILENO, std::move(terminal.master));
  outputs_.back().isTerminal = true;
  slave_ = std::move(terminal.slave);
  return os::Done{};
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

void CapturedPipes::announceOutputTo(std::function<void()> announce) {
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
  sink_.reset();
  announce_ = nullptr;
  input_.close();
  endOfFileTimer_.reset();
  unwritten_.clear();
  slave_.reset();
  rooms_.clear();
  // This read meets the end of the stream, unless a writer outlives the tree.
  for (Pipe& pipe : outputs_) read(pipe, kMoreThanTerminalHolds);
  watchOutputs();
}

void CapturedPipes::watchOutputs() {
  for (Pipe& pipe : outputs_) {
    if (!pipe.descriptor || pipe.watch) continue;
    const auto serve = [self = shared_from_this(), &pipe](bool again) {
      std::unique_lock lock(self->mutex_);
      const bool hasOutput =
          self->announce_ && (pipe.isTerminal || unreadOutputIn(pipe.descriptor.get()) > 0);
      const auto announce = hasOutput ? self->announce_ : nullptr;
      if (announce) {
        lock.unlock();
        announce();
        lock.lock();
      }
      if (again) pipe.watch.reset();
      self->read(pipe, kTerminalChunkBytes);
      if (again) self->watchOutputs();
      lock.unlock();
      // This thread may have been held up before the read, which then took later output too.
      if (announce) announce();
    };
    pipe.watch = watchOrRetry(
        pipe.descriptor.get(), Readiness::Readable, [serve] { serve(false); },
        [serve] { serve(true); });
  }
}

// Takes no more than is there now, or about `ofTerminal` bytes, so a flush ends however fast the
// writer is.
void CapturedPipes::read(Pipe& pipe, size_t ofTerminal) {
  if (!pipe.descriptor) return;
  const int descriptor = pipe.descriptor.get();
  std::string bytes;
  const bool open =
      pipe.isTerminal
          ? readTerminal(descriptor, ofTerminal, bytes)
          : readOnce(descriptor, std::max<size_t>(unreadOutputIn(descriptor), 1), bytes);
  if (pipe.isTerminal) endOfFileEchoes_ -= eraseEndOfFileEchoes(bytes, endOfFileEchoes_);
  if (!bytes.empty() && sink_ && !sink_->output(pipe.slot, std::move(bytes))) pipe.watch.reset();
  if (open) return;
  pipe.close();
  // An empty chunk tells of the end.
  if (sink_) sink_->output(pipe.slot, {});
}

void CapturedPipes::writeInput(std::string bytes) {
  const std::lock_guard lock(mutex_);
  if (!input_.descriptor) return;
  if (!bytes.empty()) inMidLine_ = bytes.back() != '\n' && bytes.back() != '\r';
  unwritten_.push_back(std::move(bytes));
  watchInput();
}

void CapturedPipes::endInput() {
  const std::lock_guard lock(mutex_);
  if (input_.isTerminal) return typeEndOfFile();
  inputEnded_ = true;
  if (unwritten_.empty()) input_.close();
}

void CapturedPipes::typeEndOfFile() {
  if (!input_.descriptor) return;
  unwritten_.push_back(endOfFileKeys(input_.descriptor.get(), std::exchange(inMidLine_, false)));
  endOfFileEchoes_ += unwritten_.back().size();
  watchInput();
  repeatEndOfFileAfter(kRetryPause);
}

// The key ends only one read, and is lost if a line editor takes over the terminal before that
// read. So it is typed again whenever it is gone, but not for ever to a program that reads keys.
void CapturedPipes::repeatEndOfFileAfter(os::Milliseconds pause) {
  endOfFileTimer_ = os::after(pause, [self = shared_from_this(), pause] {
    const std::lock_guard lock(self->mutex_);
    if (!self->input_.descriptor) return;
    const bool byLines = readsByLines(self->input_.descriptor.get());
    if (byLines) self->endOfFileRepeats_ = 0;
    if (self->hasInputUnderWay() || self->endOfFileRepeats_ == kMostRepeatsToKeyReader) {
      return self->repeatEndOfFileAfter(std::min(pause * 2, kLongestRepeatPause));
    }
    if (!byLines) ++self->endOfFileRepeats_;
    self->typeEndOfFile();
  });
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

std::optional<os::Pid> CapturedPipes::foreground() {
  const std::lock_guard lock(mutex_);
  const os::Pid group = tcgetpgrp(master());
  return group > 0 ? std::optional(group) : std::nullopt;
}

bool CapturedPipes::hasInputUnderWay() const {
  if (!unwritten_.empty()) return true;
  return input_.isTerminal ? isReadable(slave_.get()) : unreadOutputIn(input_.descriptor.get()) > 0;
}

// The order matters. With no input under way, a member that is then seen waiting has had it all.
// With no output unread after that, the sink has the question that the member asked.
bool CapturedPipes::isAwaitedBy(const std::vector<os::ProcessRow>& members) {
  static const bool canTell = canSeeInputWaits();
  const std::optional<os::Pid> group = foreground();
  std::unique_lock lock(mutex_);
  if (!canTell || !input_.descriptor || endOfFileTimer_ || hasInputUnderWay()) return false;
  const bool isTerminal = input_.isTerminal;
  const bool asksForPassword = isTerminal && hidesTypedLine(master());
  // Looking at a process can take long, and the event thread must not wait for that.
  const Descriptor input = duplicate(isTerminal ? slave_ : input_.descriptor);
  lock.unlock();
  const bool awaited = std::ranges::any_of(members, [&](const os::ProcessRow& member) {
    if (member.state == os::ProcessState::Stopped) return false;
    if (isTerminal && member.pgid != group) return false;
    const InputWait wait = inputWaitOf(member.pid, input.get());
    return wait == InputWait::Yes || (wait == InputWait::Hidden && asksForPassword);
  });
  lock.lock();
  return awaited && std::ranges::none_of(outputs_, [](const Pipe& pipe) {
           return isReadable(pipe.descriptor.get());
         });
}

// Only the event thread writes: it has SIGPIPE blocked, whatever the host does with it.
void CapturedPipes::watchInput() {
  if (input_.watch || unwritten_.empty()) return;
  const auto serve = [self = shared_from_this()](bool again) {
    const std::lock_guard lock(self->mutex_);
    if (again) self->input_.watch.reset();
    self->write();
    self->watchInput();
  };
  input_.watch = watchOrRetry(
      input_.descriptor.get(), Readiness::Writable, [serve] { serve(false); },
      [serve] { serve(true); });
}

void CapturedPipes::write() {
  if (!input_.descriptor) return;
  const bool open = writeQueued();
  if (open && !unwritten_.empty()) {
    if (!std::exchange(inputHasFilled_, true) && !input_.isTerminal) {
      rooms_.emplace_back(input_.descriptor.get());
    }
    return;
  }
  unwritten_.clear();
  input_.watch.reset();
  if (!open || inputEnded_) input_.close();
  sink_->inputDrained(open);
}

// False if the child has closed its end.
bool CapturedPipes::writeQueued() {
  for (; !unwritten_.empty(); unwritten_.pop_front(), written_ = 0) {
    const std::string_view rest = std::string_view(unwritten_.front()).substr(written_);
    const ssize_t count = ::write(input_.descriptor.get(), rest.data(), rest.size());
    if (count < 0) return errno == EAGAIN || errno == EINTR;
    written_ += static_cast<size_t>(count);
    if (static_cast<size_t>(count) < rest.size()) break;
  }
  return true;
}

}  // namespace procguard::posix
