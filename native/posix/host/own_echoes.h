// Takes out of a terminal's output the echo of what we typed and the user did not. It makes no
// system call, and is handed the time.
#pragma once

#include <termios.h>

#include <string>
#include <vector>

#include "posix/sys/clock.h"

namespace procguard::posix {

class OwnEchoes {
 public:
  // For a reply, or the end-of-file key.
  void expect(std::string_view keys, const termios& modes, Clock::time_point now);
  bool areExpected() const { return !expected_.empty() || !withheld_.empty(); }
  // If `moreFollows`, an end that may be the start of an echo is withheld until the next call.
  void eraseFrom(std::string& output, bool moreFollows, Clock::time_point now);

 private:
  struct Echo {
    std::string text;
    Clock::time_point typedAt;
  };

  std::vector<Echo> expected_;
  std::string withheld_;
};

}  // namespace procguard::posix
