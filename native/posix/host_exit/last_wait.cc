#include "posix/host_exit/last_wait.h"

#include <poll.h>

#include <atomic>
#include <ctime>

#include "posix/host_exit/reaper_table.h"

namespace procguard::posix {
namespace {

constexpr int kLongestSilenceMs = 500;

enum class Stops : uint8_t { Unwanted, Wanted, Begun, AskedByHandler };

std::atomic<int> awaitedTrees{0};
std::atomic<const Poller*> eventPoller{nullptr};
std::atomic<int64_t> beganAt{0};
std::atomic<Stops> stops{Stops::Unwanted};

bool changeStops(Stops from, Stops to) {
  return stops.compare_exchange_strong(from, to);
}

int64_t monotonicMs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace

AwaitedTree::AwaitedTree(const Poller& poller) {
  eventPoller = &poller;
  ++awaitedTrees;
}

AwaitedTree::~AwaitedTree() {
  --awaitedTrees;
}

void waitForTrees() {
  if (awaitedTrees == 0) return;
  int64_t never = 0;
  beganAt.compare_exchange_strong(never, monotonicMs());
  if (changeStops(Stops::Unwanted, Stops::Wanted)) eventPoller.load()->interrupt();
  for (; awaitedTrees > 0; poll(nullptr, 0, 1)) {
    const int64_t waited = monotonicMs() - beganAt;
    if (waited >= kLongestLastWaitMs) return;
    // The event thread may need a lock that the interrupted thread holds.
    if (waited >= kLongestSilenceMs && changeStops(Stops::Wanted, Stops::AskedByHandler))
      askEveryTarget();
  }
}

bool areStopsWanted() {
  return stops == Stops::Wanted;
}

void noteStopsBegun() {
  changeStops(Stops::Wanted, Stops::Begun);
}

}  // namespace procguard::posix
