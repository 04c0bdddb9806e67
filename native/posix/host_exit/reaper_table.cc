#include "posix/host_exit/reaper_table.h"

#include <poll.h>

#include <array>
#include <mutex>

#include "posix/kernel/process_queries.h"

namespace procguard::posix {

// Slots are never freed, so a handler can walk them while other threads come and go.
struct ReaperSlot {
  std::atomic<bool> live{false};
  ReaperTarget target;
  const std::atomic<int>* politeSignal = nullptr;
  ReaperSlot* next = nullptr;
  ReaperSlot* nextFree = nullptr;
};

namespace {

// Handlers run on a stack of unknown size: this is 8 KiB.
constexpr size_t kMostWalked = 2048;
constexpr int kLongestWaitMs = 1000;

std::atomic<ReaperSlot*> allSlots{nullptr};
std::atomic<int> sweeps{0};
std::atomic<int> pendingEntries{0};
std::atomic<int> refusals{0};

struct FreeSlots {
  std::mutex mutex;
  ReaperSlot* first = nullptr;
};

FreeSlots& freeSlots() {
  static FreeSlots& instance = *new FreeSlots;
  return instance;
}

ReaperSlot& takeSlot() {
  FreeSlots& free = freeSlots();
  const std::lock_guard lock(free.mutex);
  if (free.first != nullptr) return *std::exchange(free.first, free.first->nextFree);
  auto* slot = new ReaperSlot;
  slot->next = allSlots.load();
  allSlots.store(slot);
  return *slot;
}

void awaitSweeps() {
  while (sweeps > 0) poll(nullptr, 0, 1);
}

// As freezeAndWalk, with no allocation. A stopped parent neither forks nor reaps, so its children's
// pids hold until we have killed them.
void killVisibleTree(os::Pid root) {
  std::array<os::Pid, kMostWalked> found{root};
  size_t count = 1;
  int waited = 0;
  for (size_t stopped = 0, index = 0; index < count; ++index) {
    for (; stopped < count; ++stopped) {
      if (kill(found[stopped], SIGSTOP) != 0) found[stopped] = 0;
    }
    if (found[index] == 0) continue;
    // A fork that was under way when the signal came still completes.
    for (; waited < kLongestWaitMs && signal_safe::isRunning(found[index]); ++waited) {
      poll(nullptr, 0, 1);
    }
    count += signal_safe::readChildren(found[index], found.data() + count, found.size() - count);
  }
  while (count > 0) {
    if (found[--count] != 0) kill(found[count], SIGKILL);
  }
}

void killTarget(const ReaperTarget& target) {
  if (target.group != 0) {
    signalGroup(target, SIGKILL);
  } else if (target.witness.pid > 1 && signal_safe::stillHoldsPid(target.witness)) {
    killVisibleTree(target.witness.pid);
  }
}

}  // namespace

ReaperEntry::ReaperEntry(const ReaperTarget& target, const std::atomic<int>& politeSignal)
    : slot_(takeSlot()) {
  slot_.politeSignal = &politeSignal;
  slot_.target = target;
  slot_.live.store(true);
}

ReaperEntry::~ReaperEntry() {
  // A sweep that is under way may have passed the entry that replaces this one.
  awaitSweeps();
  slot_.live.store(false);
  awaitSweeps();
  FreeSlots& free = freeSlots();
  const std::lock_guard lock(free.mutex);
  slot_.nextFree = std::exchange(free.first, &slot_);
}

PendingEntry::PendingEntry() {
  for (++pendingEntries; sweeps > 0; ++pendingEntries) {
    --pendingEntries;
    awaitSweeps();
  }
}

PendingEntry::~PendingEntry() {
  --pendingEntries;
}

void PendingEntry::beginRefusing() {
  ++refusals;
}

void PendingEntry::endRefusing() {
  --refusals;
}

bool PendingEntry::isRefused() const {
  return refusals > 0;
}

// Where members are followed, each has an entry of its own.
void askEveryTarget() {
  ++sweeps;
  for (const ReaperSlot* slot = allSlots.load(); slot != nullptr; slot = slot->next) {
    const int politeSignal = slot->live.load() ? slot->politeSignal->load() : 0;
    if (politeSignal == 0) continue;
    const os::ProcessRef& witness = slot->target.witness;
    for (const int signal : {politeSignal, SIGCONT}) {
      if (witness.pid == 0) signalGroup(slot->target, signal);
      if (witness.pid > 1 && signal_safe::stillHoldsPid(witness)) kill(witness.pid, signal);
    }
  }
  --sweeps;
}

Sweep::Sweep() {
  ++sweeps;
  // Bounded, since the launching thread may need a lock that the interrupted thread holds.
  for (int waited = 0; pendingEntries > 0 && waited < kLongestWaitMs; ++waited) poll(nullptr, 0, 1);
  for (const ReaperSlot* slot = allSlots.load(); slot != nullptr; slot = slot->next) {
    if (slot->live.load()) killTarget(slot->target);
  }
}

Sweep::~Sweep() {
  --sweeps;
}

}  // namespace procguard::posix
