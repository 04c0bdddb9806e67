#include "keeper/steward/guest.h"

namespace procguard::steward {
namespace {

constexpr size_t kMostQueuedBytes = size_t{1024} * 1024;

size_t weightOf(const Frame& frame) {
  return sizeof frame + frame.body.size();
}

}  // namespace

void Guest::post(SharedFrame frame) {
  const std::lock_guard lock(mutex_);
  if (missedUntil_ && frame->kind == FrameKind::Output) {
    missedUntil_ = frame->numbers[0] + static_cast<int64_t>(frame->body.size());
    return;
  }
  queuedBytes_ += weightOf(*frame);
  isFull_ = isFull_ || (!missedUntil_ && queuedBytes_ > kMostQueuedBytes);
  queue_.push_back(std::move(frame));
  changed_.notify_one();
}

bool Guest::isFull() const {
  const std::lock_guard lock(mutex_);
  return isFull_;
}

void Guest::passOverIfStalled() {
  const std::lock_guard lock(mutex_);
  if (!isFull_ || std::exchange(hasTaken_, false)) return;
  isFull_ = false;
  missedUntil_ = 0;
}

void Guest::dismiss() {
  const std::lock_guard lock(mutex_);
  isDismissed_ = true;
  changed_.notify_one();
}

void Guest::send(const std::function<void()>& onRoom) {
  bool hasMadeRoom = false;
  for (SharedFrame frame; (frame = take(hasMadeRoom));) {
    if (hasMadeRoom) onRoom();
    if (!sendFrame(*link_, *frame)) break;
  }
  link_->hangUp();
}

// Null once it is dismissed.
SharedFrame Guest::take(bool& hasMadeRoom) {
  std::unique_lock lock(mutex_);
  hasMadeRoom = false;
  changed_.wait(lock, [this] { return !queue_.empty() || missedUntil_ || isDismissed_; });
  if (queue_.empty() && missedUntil_) {
    const int64_t end = *std::exchange(missedUntil_, std::nullopt);
    return std::make_shared<Frame>(Frame{FrameKind::Output, {end, 1}});
  }
  if (queue_.empty()) return nullptr;
  SharedFrame frame = std::move(queue_.front());
  queue_.pop_front();
  queuedBytes_ -= weightOf(*frame);
  hasTaken_ = true;
  hasMadeRoom = queuedBytes_ <= kMostQueuedBytes / 2 && std::exchange(isFull_, false);
  return frame;
}

}  // namespace procguard::steward
