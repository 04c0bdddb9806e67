// Tells the event thread who waits for a terminal's input, without making it wait.
#pragma once

#include <atomic>
#include <memory>

#include "posix/host/reader.h"
#include "posix/host/waiter_search.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

class ReaderWatch {
 public:
  // For a terminal that has no unread input. One who polls takes a look in the background to find,
  // so ask again: soon, while there is a lookBegunAt(). `stirredAt` is when a reader was last given
  // cause to come or go.
  Reader ask(int master, int slave, Clock::time_point stirredAt);
  std::optional<Clock::time_point> lookBegunAt() const { return begunAt_; }

 private:
  struct Look {
    WaiterSearch search;
    std::optional<os::ProcessRef> root;
    // The background thread owns all else while this is set.
    std::atomic<bool> isUnderWay{false};
    Reader found = Reader::Nobody;
    Clock::time_point endedAt;
    Clock::duration took{};

    Reader findReader(const AwaitedInput& input);
  };

  void begin(AwaitedInput input);

  std::shared_ptr<Look> look_ = std::make_shared<Look>();
  // Until its finding has been taken.
  std::optional<Clock::time_point> begunAt_;
  bool isBlind_ = false;
};

}  // namespace procguard::posix
