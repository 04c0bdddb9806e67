#include "posix/host/pipe_input.h"

#include <fcntl.h>

#include "posix/host/watch_or_retry.h"
#include "posix/kernel/input_waits.h"
#include "posix/kernel/pipe_size.h"
#include "posix/kernel/signal_quirks.h"

namespace procguard::posix {

PipeInput::PipeInput(Descriptor pipe, os::TreeSink& sink, UnderLock underLock)
    : pipe_(std::move(pipe)), sink_(sink), underLock_(std::move(underLock)) {
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  keepSigpipeFromOtherThreads(pipe_.get());
}

void PipeInput::write(std::string bytes) {
  if (!pipe_) return;
  unwritten_.push_back(std::move(bytes));
  watch();
}

void PipeInput::end() {
  hasEnded_ = true;
  if (unwritten_.empty()) closePipe();
}

void PipeInput::close() {
  closePipe();
  unwritten_.clear();
  room_.reset();
}

void PipeInput::closePipe() {
  watch_.reset();
  pipe_.reset();
}

std::optional<AwaitedInput> PipeInput::describeIfIdle() {
  if (!pipe_ || !unwritten_.empty() || unreadOutputIn(pipe_.get()) > 0) return std::nullopt;
  return AwaitedInput{.name = nameOfInput(pipe_.get())};
}

void PipeInput::watch() {
  if (watch_ || unwritten_.empty()) return;
  const auto retry = [this] {
    watch_.reset();
    serve();
    watch();
  };
  watch_ = watchOrRetry(pipe_.get(), Readiness::Writable, underLock_([this] { serve(); }),
                        underLock_(retry));
}

void PipeInput::serve() {
  if (!pipe_) return;
  const bool open = writeQueued();
  if (open && !unwritten_.empty()) {
    if (!room_) room_.emplace(pipe_.get());
    return;
  }
  unwritten_.clear();
  watch_.reset();
  if (!open || hasEnded_) closePipe();
  sink_.inputDrained(open);
}

// False if the child has closed its end.
bool PipeInput::writeQueued() {
  for (; !unwritten_.empty(); unwritten_.pop_front(), written_ = 0) {
    const std::string_view rest = std::string_view(unwritten_.front()).substr(written_);
    const ssize_t count = ::write(pipe_.get(), rest.data(), rest.size());
    if (count < 0) return errno == EAGAIN || errno == EINTR;
    written_ += static_cast<size_t>(count);
    if (static_cast<size_t>(count) < rest.size()) break;
  }
  return true;
}

}  // namespace procguard::posix
