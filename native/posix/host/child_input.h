// The way to a tree's stdin: a pipe, or the keyboard of a pseudo-terminal.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/tree.h"
#include "posix/host/waiter_search.h"

namespace procguard::posix {

// Makes a callback that runs `step` under the lock of an input's owner, and keeps that alive.
using UnderLock = std::function<std::function<void()>(std::function<void()> step)>;

// Every call is made under the owner's lock. Only the event thread writes: it has SIGPIPE blocked,
// whatever the host does with it.
class ChildInput {
 public:
  virtual ~ChildInput() = default;

  virtual void write(std::string bytes) = 0;
  virtual void end() = 0;
  // For good. The sink hears no more.
  virtual void close() = 0;
  // Empty unless whoever waits now has had all that was written, and can be given more.
  virtual std::optional<AwaitedInput> describeIfIdle() = 0;
};

}  // namespace procguard::posix
