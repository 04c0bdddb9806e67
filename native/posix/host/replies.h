// The terminal's replies that are not typed yet, and whether their asker is still there. It makes
// no system call, and is handed the time.
//
// Queries are seen when the output is read, but replies come from the host's event loop, at any
// time later. An asker is gone once another group has the foreground, or once the terminal, still
// reading lines, shows more text, is typed to, or has waited for a second. That ends all queries so
// far, so a count tells which of the replies to come are too late.
#pragma once

#include <deque>
#include <vector>

#include "os/process.h"
#include "posix/host/query_scanner.h"
#include "posix/host/reader.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

class Replies {
 public:
  struct Terminal {
    bool readsLines = false;
    os::Pid foreground = 0;
  };

  // Less than any terminal's queue holds.
  static constexpr size_t kMostBytesAtOnce = 1000;

  // Call the first before the second, for each chunk of output that asks or follows a query.
  void observe(Terminal terminal, Clock::time_point now, const ScannedOutput& output = {});
  void noteQueries(Terminal terminal, Clock::time_point now, const ScannedOutput& output);
  void dismissAsker(Clock::time_point now);

  void add(const std::string& reply, Clock::time_point now);
  bool areHeld() const { return !held_.empty(); }
  // The next ones to type, if it is time for that. Only for a terminal that reads keys.
  std::vector<std::string> offer(Reader reader, Clock::time_point now);
  // Set while those are for a reader who may only peek. Left there, they would go to the next one.
  std::optional<Clock::time_point> offerEndsAt() const { return offerEndsAt_; }
  // If they were taken back, they are held again.
  void endOffer(bool wasRead, Clock::time_point now);

  bool hasAsker() const { return asker_.has_value(); }
  // Observing again can change something.
  bool isUnsettled() const { return !held_.empty() || (asker_ && asker_->readsLinesSince); }
  // Whoever reads now expects a reply, and nothing else.
  bool areAwaited(Clock::time_point now) const;

 private:
  struct Asker {
    os::Pid group = 0;
    std::optional<Clock::time_point> readsLinesSince;
    Clock::time_point askedAt;
    size_t repliesOwed = 0;
    bool wasAnswered = false;
    // It has been given a reply, so its output does not show that it wants none.
    bool listens = false;
  };

  void dropExcess();

  std::optional<Asker> asker_;
  size_t owedToDismissed_ = 0;
  Clock::time_point dismissedAt_;
  std::deque<std::string> held_;
  size_t heldBytes_ = 0;
  Clock::time_point heldSince_;
  std::vector<std::string> offered_;
  std::optional<Clock::time_point> offerEndsAt_;
  int misses_ = 0;
};

}  // namespace procguard::posix
