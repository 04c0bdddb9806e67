// All that a keeper, or a host without one, has to supply for a TreeLife.
#pragma once

#include "common/members.h"
#include "posix/meter/meter.h"

namespace procguard::posix {

class Holding {
 public:
  virtual ~Holding() = default;

  virtual Members& members() = 0;
  // Takes note of what has exited or forked since the last call.
  virtual void look() = 0;
  // When look() is due even if no event says so.
  virtual std::optional<os::Milliseconds> nextLook() const = 0;
  // As of the last look. While this is empty, a leader that is the holder's child is unreaped.
  virtual std::optional<os::ExitStatus> leaderStatus() const = 0;
  virtual ExitedUsage exitedUsage() const = 0;
};

}  // namespace procguard::posix
