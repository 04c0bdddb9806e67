// The wait of a host that ends in order, while its event thread stops the trees that have no
// keeper.
#pragma once

#include "posix/kernel/poller.h"

namespace procguard::posix {

inline constexpr int kLongestLastWaitMs = 5000;

// The host's end waits for as long as one of these lives.
class AwaitedTree {
 public:
  // `poller` is the event thread's, and is interrupted when the wait begins.
  explicit AwaitedTree(const Poller& poller);
  AwaitedTree(const AwaitedTree&) = delete;
  AwaitedTree& operator=(const AwaitedTree&) = delete;
  ~AwaitedTree();
};

// Async-signal-safe. All calls share one limit: a launcher may pass on a Ctrl-C that we have had.
void waitForTrees();

// For the event thread: whether it is to begin their stops, and that it has.
bool areStopsWanted();
void noteStopsBegun();

}  // namespace procguard::posix
