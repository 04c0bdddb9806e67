#include "win32/captured_pipes.h"

#include <algorithm>

#include "win32/events.h"

namespace procguard::win32 {
namespace {

// The kernel copies a pending write, so a huge one goes in pieces.
constexpr DWORD kLargestTransfer = 256 * 1024;
constexpr size_t kMostInterjections = 64;

DWORD pieceOf(size_t bytes) {
  return static_cast<DWORD>(std::min<size_t>(bytes, kLargestTransfer));
}

}  // namespace

CapturedOutput::CapturedOutput(int slot, Handle pipe, std::shared_ptr<os::TreeSink> sink)
    : slot_(slot), pipe_(std::move(pipe)), sink_(std::move(sink)) {}

void CapturedOutput::resume() {
  if (std::exchange(paused_, false)) lastActivity_ = std::chrono::steady_clock::now();
  awaitBytes();
}

void CapturedOutput::flush() {
  DWORD available = 0;
  if (!pipe_ || !PeekNamedPipe(pipe_.get(), nullptr, 0, nullptr, &available, nullptr)) return;
  while (available > 0) {
    std::string bytes(pieceOf(available), '\0');
    DWORD count = 0;
    const BOOL begun =
        ReadFile(pipe_.get(), bytes.data(), pieceOf(available), nullptr, read_.get());
    if (!read_.finish(pipe_.get(), begun, count)) return;
    available -= count;
    bytes.resize(count);
    lastActivity_ = std::chrono::steady_clock::now();
    if (sink_ && count > 0 && !sink_->output(slot_, std::move(bytes))) paused_ = !onEnd_;
  }
}

void CapturedOutput::readToEnd(std::function<void()> callback) {
  if (!pipe_) return callback();
  onEnd_ = std::move(callback);
  resume();
}

std::chrono::steady_clock::time_point CapturedOutput::lastActivity() {
  // After the host was suspended, a timer may run before the pipe is read.
  if (!paused_) flush();
  return lastActivity_;
}

void CapturedOutput::detach() {
  sink_ = nullptr;
  resume();
}

HANDLE CapturedOutput::pipeIfFlowing() const {
  DWORD available = 0;
  const bool flows = pipe_ && PeekNamedPipe(pipe_.get(), nullptr, 0, nullptr, &available, nullptr);
  return flows ? pipe_.get() : nullptr;
}

// Closing a handle that has a copy does not end the read in flight. This cancels only our own.
void CapturedOutput::giveUp() {
  if (!pipe_) return;
  CancelIoEx(pipe_.get(), nullptr);
  pipe_ = {};
  paused_ = false;
}

// A read of no bytes only tells that there are some. So none is ever held by a read in flight,
// where flush() could not get at it.
void CapturedOutput::awaitBytes() {
  if (paused_ || waiting_ || !pipe_) return;
  waiting_ = true;
  static char nowhere;
  startTransfer(
      [&](OVERLAPPED* overlapped) {
        return ReadFile(pipe_.get(), &nowhere, 0, nullptr, overlapped);
      },
      [this, self = shared_from_this()](bool open) {
        waiting_ = false;
        if (!open) return finish();
        if (!paused_) flush();
        awaitBytes();
      });
}

void CapturedOutput::finish() {
  pipe_ = {};
  if (sink_) sink_->output(slot_, "");
  if (onEnd_) std::exchange(onEnd_, nullptr)();
}

CapturedInput::CapturedInput(Handle pipe, std::shared_ptr<os::TreeSink> sink)
    : pipe_(std::move(pipe)), sink_(std::move(sink)) {}

void CapturedInput::write(std::string bytes) {
  sinkIsWaiting_ = true;
  enqueue(std::move(bytes));
}

void CapturedInput::interject(std::string bytes) {
  if (queue_.size() < kMostInterjections) enqueue(std::move(bytes));
}

void CapturedInput::enqueue(std::string bytes) {
  const bool idle = queue_.empty();
  // To the reader, a write of no bytes would look like the end.
  if (pipe_ && !bytes.empty()) queue_.push_back(std::move(bytes));
  if (idle) writeNext();
}

void CapturedInput::end() {
  ending_ = true;
  if (queue_.empty()) pipe_ = {};
}

void CapturedInput::detach() {
  sink_ = nullptr;
  end();
}

void CapturedInput::writeNext() {
  if (queue_.empty()) {
    if (std::exchange(sinkIsWaiting_, false) && sink_)
      sink_->inputDrained(static_cast<bool>(pipe_));
    if (ending_) pipe_ = {};
    return;
  }
  const std::string_view rest = std::string_view(queue_.front()).substr(written_);
  written_ += pieceOf(rest.size());
  startTransfer(
      [&](OVERLAPPED* overlapped) {
        return WriteFile(pipe_.get(), rest.data(), pieceOf(rest.size()), nullptr, overlapped);
      },
      [self = shared_from_this()](bool succeeded) { self->finishWrite(succeeded); });
}

void CapturedInput::finishWrite(bool succeeded) {
  if (!succeeded) {
    queue_.clear();
    pipe_ = {};
  } else if (written_ == queue_.front().size()) {
    queue_.pop_front();
    written_ = 0;
  }
  writeNext();
}

}  // namespace procguard::win32
