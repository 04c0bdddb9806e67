// When to type the end-of-file key, once a terminal's input has ended. It makes no system call, and
// is handed the time.
//
// The key ends only one read. Left unread, it turns into a stray byte when a program begins to read
// keys. So it is offered: typed when somebody waits, and taken back unless it is read soon. For
// readers that cannot be seen, it is also offered by time, briefly and ever more rarely.
#pragma once

#include "posix/host/reader.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

class EndOfInput {
 public:
  explicit EndOfInput(Clock::time_point now) : lastOfferEnded_(now) {}

  // False while there is no point in asking who reads.
  bool suits(bool readsLines, Clock::duration quietFor);
  // True if the key is to be typed now.
  bool offer(Reader reader, bool readsLines, Clock::time_point now);
  // Empty unless the key is on offer.
  std::optional<Clock::time_point> offerEndsAt() const { return offerEndsAt_; }
  void endOffer(bool wasRead, Clock::time_point now);

 private:
  Clock::time_point lastOfferEnded_;
  std::optional<Clock::time_point> offerEndsAt_;
  bool isOfferedAsKey_ = false;
  int misses_ = 0;
  int readAsKey_ = 0;
};

}  // namespace procguard::posix
