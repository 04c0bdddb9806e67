#include "posix/host/event_thread.h"

#include <fcntl.h>

#include <array>
#include <climits>
#include <map>
#include <mutex>
#include <unordered_map>

#include "os/features.h"
#include "os/thread.h"
#include "posix/host_exit/last_wait.h"
#include "posix/sys/clock.h"

namespace procguard::posix {
namespace {

// Shared, so that a callback may cancel itself. It is never destroyed under the loop's lock,
// since what it owns may cancel other subscriptions.
using Callback = std::shared_ptr<std::function<void()>>;
using TimerKey = std::pair<Clock::time_point, uint64_t>;

struct Loop {
  std::mutex mutex;
  std::optional<Poller> poller;
  bool running = false;
  uint64_t lastId = 0;
  std::unordered_map<uint64_t, Callback> watches;
  std::map<TimerKey, Callback> timers;
  std::map<uint64_t, Callback> hostEndWatches;
  // Left in place when its timer is cancelled: later timers then need not wake the thread.
  Clock::time_point alarm = Clock::time_point::max();
};

// Never destroyed: its thread may still run while the process exits.
Loop& loop() {
  static Loop& instance = *new Loop;
  return instance;
}

template <typename Map, typename Key>
Callback take(Map& map, const Key& key) {
  const std::lock_guard lock(loop().mutex);
  auto node = map.extract(key);
  return node ? std::move(node.mapped()) : nullptr;
}

class Timer final : public os::Subscription {
 public:
  explicit Timer(TimerKey key) : key_(std::move(key)) {}
  ~Timer() override { take(loop().timers, key_); }

 private:
  TimerKey key_;
};

class Watch final : public os::Subscription {
 public:
  Watch(int descriptor, Readiness readiness, uint64_t id)
      : descriptor_(descriptor), readiness_(readiness), id_(id) {}
  ~Watch() override {
    loop().poller->remove(descriptor_, readiness_);
    take(loop().watches, id_);
  }

 private:
  int descriptor_;
  Readiness readiness_;
  uint64_t id_;
};

class HostEndWatch final : public os::Subscription {
 public:
  explicit HostEndWatch(uint64_t id) : id_(id), awaited_(*loop().poller) {}
  ~HostEndWatch() override { take(loop().hostEndWatches, id_); }

 private:
  uint64_t id_;
  AwaitedTree awaited_;
};

void invoke(const Callback& callback) {
  try {
    if (callback) (*callback)();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Running out of memory must not abort the host.
  }
}

Callback findWatch(uint64_t id) {
  const std::lock_guard lock(loop().mutex);
  const auto found = loop().watches.find(id);
  return found == loop().watches.end() ? nullptr : found->second;
}

Callback takeTimerDueBy(Clock::time_point now) {
  const std::lock_guard lock(loop().mutex);
  auto& timers = loop().timers;
  if (timers.empty() || timers.begin()->first.first > now) return nullptr;
  return std::move(timers.extract(timers.begin()).mapped());
}

Callback takeHostEndWatch() {
  const std::lock_guard lock(loop().mutex);
  auto& watches = loop().hostEndWatches;
  return watches.empty() ? nullptr : std::move(watches.extract(watches.begin()).mapped());
}

void announceHostEnd() {
  while (areStopsWanted() && !os::isDisabled("stops-at-exit")) {
    const Callback watch = takeHostEndWatch();
    invoke(watch);
    if (!watch) noteStopsBegun();
  }
}

int setAlarm() {
  Loop& shared = loop();
  const std::lock_guard lock(shared.mutex);
  if (shared.alarm <= Clock::now()) shared.alarm = Clock::time_point::max();
  if (!shared.timers.empty()) {
    shared.alarm = std::min(shared.alarm, shared.timers.begin()->first.first);
  }
  if (shared.alarm == Clock::time_point::max()) return -1;
  return static_cast<int>(std::min<int64_t>(timeUntil(shared.alarm).count(), INT_MAX));
}

// If the host has closed one of 0 to 2, a descriptor of ours would take that number. The host's
// output would then go into it, and a child would inherit it. Node does the same at startup.
void plugStandardStreams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    Descriptor plug(open("/dev/null", O_RDWR));
    if (plug.get() <= STDERR_FILENO) plug.release();
  }
}

[[noreturn]] void runLoop() {
  std::array<uint64_t, 64> ready{};
  for (;;) {
    const size_t count = loop().poller->wait(ready, setAlarm());
    announceHostEnd();
    for (size_t index = 0; index < count; ++index) invoke(findWatch(ready[index]));
    const Clock::time_point now = Clock::now();
    while (const Callback due = takeTimerDueBy(now)) invoke(due);
  }
}

}  // namespace

os::Result<std::unique_ptr<os::Subscription>> whenReady(int descriptor, Readiness readiness,
                                                        std::function<void()> callback) {
  Loop& shared = loop();
  const Callback owned = std::make_shared<std::function<void()>>(std::move(callback));
  std::unique_lock lock(shared.mutex);
  const uint64_t id = ++shared.lastId;
  shared.watches.emplace(id, owned);
  lock.unlock();
  std::unique_ptr<os::Subscription> watch = std::make_unique<Watch>(descriptor, readiness, id);
  const os::Status added = shared.poller->add(descriptor, readiness, id);
  if (!added) return added.error();
  return watch;
}

std::unique_ptr<os::Subscription> onHostEnd(std::function<void()> callback) {
  Loop& shared = loop();
  const std::lock_guard lock(shared.mutex);
  const uint64_t id = ++shared.lastId;
  shared.hostEndWatches.emplace(id, std::make_shared<std::function<void()>>(std::move(callback)));
  return std::make_unique<HostEndWatch>(id);
}

}  // namespace procguard::posix

namespace procguard::os {

Status startEventThread() {
  posix::plugStandardStreams();
  posix::Loop& shared = posix::loop();
  const std::lock_guard lock(shared.mutex);
  if (shared.running) return Done{};
  Result<posix::Poller> poller = posix::Poller::create();
  if (!poller) return poller.error();
  shared.poller = std::move(*poller);
  const Status started = startThread(posix::runLoop);
  shared.running = static_cast<bool>(started);
  if (!started) shared.poller.reset();
  return started;
}

std::unique_ptr<Subscription> after(Milliseconds delay, std::function<void()> callback) {
  posix::Loop& shared = posix::loop();
  std::unique_lock lock(shared.mutex);
  const posix::TimerKey key{posix::Clock::now() + delay, ++shared.lastId};
  shared.timers.emplace(key, std::make_shared<std::function<void()>>(std::move(callback)));
  const bool sooner = key.first < shared.alarm;
  if (sooner) shared.alarm = key.first;
  lock.unlock();
  if (sooner) shared.poller->interrupt();
  return std::make_unique<posix::Timer>(key);
}

}  // namespace procguard::os
