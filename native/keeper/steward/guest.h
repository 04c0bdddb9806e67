// A host that is attached, and what is on its way to it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/frame.h"

namespace procguard::steward {

using SharedFrame = std::shared_ptr<const Frame>;

// Thread-safe. A slow guest slows the command, as a host does its own job. One that has stalled is
// passed over, and reads what it missed from the file.
class Guest {
 public:
  explicit Guest(std::shared_ptr<os::Link> link) : link_(std::move(link)) {}

  void post(SharedFrame frame);
  bool isFull() const;
  // Called at intervals while it is full.
  void passOverIfStalled();
  // No more is posted. What has been is still sent.
  void dismiss();
  // Sends until it is dismissed or gone, and calls back whenever it has made room.
  void send(const std::function<void()>& onRoom);

  // It has written, and has not yet heard that the command took it.
  bool awaitsInput = false;

 private:
  SharedFrame take(bool& hasMadeRoom);

  const std::shared_ptr<os::Link> link_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<SharedFrame> queue_;
  size_t queuedBytes_ = 0;
  bool isFull_ = false;
  bool hasTaken_ = false;
  // While it is passed over: the end of the output.
  std::optional<int64_t> missedUntil_;
  bool isDismissed_ = false;
};

}  // namespace procguard::steward
