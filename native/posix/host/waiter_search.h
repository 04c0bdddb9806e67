// Which of a tree's members waits for its input.
#pragma once

#include <termios.h>

#include <mutex>
#include <unordered_map>

#include "os/tree_streams.h"
#include "posix/kernel/input_waits.h"
#include "posix/kernel/process_usage.h"

namespace procguard::posix {

struct AwaitedInput {
  // From nameOfInput.
  std::string name;
  // The rest is for a terminal only.
  std::optional<termios> modes;
  os::Pid session = -1;
  os::Pid foreground = -1;
  bool hasBlockedReader = false;
};

// For a terminal that has no unread input.
AwaitedInput describeTerminal(int master, int slave);

// Thread-safe. Looking at a process can take long, so the event thread must not wait for this.
class WaiterSearch {
 public:
  struct Found {
    std::optional<os::InputWaiter> waiter;
    // Somebody who could be waiting cannot be looked at.
    bool isUnsure = false;
  };

  static bool isPossible();
  Found find(const std::vector<os::ProcessRow>& members, const AwaitedInput& input);

 private:
  InputWait waitOf(os::Pid pid, const AwaitedInput& input);

  std::mutex mutex_;
  // The processor time of each that did not wait, at this search and at the one before.
  std::unordered_map<os::Pid, CpuTime> notWaiting_;
  std::unordered_map<os::Pid, CpuTime> notWaitingBefore_;
  uint32_t searches_ = 0;
};

}  // namespace procguard::posix
