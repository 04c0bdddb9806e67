#include "os/event_thread.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "os/process_table.h"
#include "os/thread.h"
#include "win32/errors.h"
#include "win32/events.h"
#include "win32/process_queries.h"

namespace procguard {
namespace {

using Clock = std::chrono::steady_clock;
// A completion key. Never reused, so a late packet for a cancelled entry finds nothing.
using Id = ULONG_PTR;

constexpr Id kNobody = 0;
constexpr os::Milliseconds kPollInterval{100};

struct Entry {
  std::function<void()> callback;
  // Where given, it is asked whenever the entry is due, until it agrees.
  std::function<bool()> isReady;
  std::optional<Clock::time_point> due;
};

struct Transfer : OVERLAPPED {
  std::function<void(bool)> done;
};

// Callbacks are run and destroyed outside the lock, because they own subscriptions.
class Loop {
 public:
  os::Status start() {
    const std::lock_guard lock(mutex_);
    if (running_) return os::Done{};
    port_ = win32::Handle(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 1));
    if (!port_) return win32::lastError("CreateIoCompletionPort");
    const os::Status started = os::startThread([this] { run(); });
    running_ = static_cast<bool>(started);
    return started;
  }

  HANDLE port() const { return port_.get(); }
  void wake(Id id) const { PostQueuedCompletionStatus(port(), 0, id, nullptr); }

  Id add(Entry entry) {
    const std::lock_guard lock(mutex_);
    entries_.emplace(++lastId_, std::move(entry));
    return lastId_;
  }

  void schedule(Id id, os::Milliseconds delay) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(id);
    if (found == entries_.end()) return;
    found->second.due = Clock::now() + delay;
    const auto timer = timers_.emplace(*found->second.due, id).first;
    if (timer == timers_.begin()) wake(kNobody);
  }

  Entry take(Id id) {
    const std::lock_guard lock(mutex_);
    auto node = entries_.extract(id);
    if (node.empty()) return {};
    if (node.mapped().due) timers_.erase({*node.mapped().due, id});
    return std::move(node.mapped());
  }

 private:
  [[noreturn]] void run() {
    for (;;) {
      try {
        servePacket();
        fire(takeDueTimer());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // Running out of memory must not abort the host.
      }
    }
  }

  void servePacket() {
    DWORD bytes = 0;
    Id id = kNobody;
    OVERLAPPED* overlapped = nullptr;
    const bool succeeded = GetQueuedCompletionStatus(port(), &bytes, &id, &overlapped, timeout());
    if (overlapped != nullptr) {
      std::unique_ptr<Transfer>(static_cast<Transfer*>(overlapped))->done(succeeded);
    } else if (succeeded) {
      fire(id);
    }
  }

  DWORD timeout() {
    const std::lock_guard lock(mutex_);
    if (timers_.empty()) return INFINITE;
    const auto left = std::chrono::ceil<os::Milliseconds>(timers_.begin()->first - Clock::now());
    return static_cast<DWORD>(std::clamp<int64_t>(left.count(), 0, INFINITE - 1));
  }

  Id takeDueTimer() {
    const std::lock_guard lock(mutex_);
    if (timers_.empty() || timers_.begin()->first > Clock::now()) return kNobody;
    return timers_.extract(timers_.begin()).value().second;
  }

  std::function<bool()> conditionOf(Id id) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(id);
    return found == entries_.end() ? nullptr : found->second.isReady;
  }

  void fire(Id id) {
    if (const auto isReady = conditionOf(id); isReady && !isReady()) {
      schedule(id, kPollInterval);
    } else if (const Entry entry = take(id); entry.callback) {
      entry.callback();
    }
  }

  std::mutex mutex_;
  win32::Handle port_;
  bool running_ = false;
  Id lastId_ = kNobody;
  std::map<Id, Entry> entries_;
  std::set<std::pair<Clock::time_point, Id>> timers_;
};

// Never destroyed: its thread may still run while the process exits.
Loop& loop() {
  static Loop& instance = *new Loop;
  return instance;
}

class Timer final : public os::Subscription {
 public:
  Timer(os::Milliseconds delay, Entry entry) : id_(loop().add(std::move(entry))) {
    loop().schedule(id_, delay);
  }
  ~Timer() override { loop().take(id_); }

 private:
  const Id id_;
};

// The system's thread pool does the waiting, which has no limit of 64 handles.
class Wait final : public os::Subscription {
 public:
  Wait(win32::SharedHandle object, std::function<void()> callback)
      : object_(std::move(object)), id_(loop().add({std::move(callback), [object = object_] {
                                                      return win32::isSignaled(object->get());
                                                    }})) {
    if (!RegisterWaitForSingleObject(&wait_, object_->get(), announce, reinterpret_cast<void*>(id_),
                                     INFINITE, WT_EXECUTEINWAITTHREAD | WT_EXECUTEONLYONCE)) {
      wait_ = nullptr;
      loop().schedule(id_, {});
    }
  }

  ~Wait() override {
    // The handle must outlive the wait. This blocks only while `announce` runs.
    if (wait_ != nullptr) static_cast<void>(UnregisterWaitEx(wait_, INVALID_HANDLE_VALUE));
    loop().take(id_);
  }

 private:
  static void CALLBACK announce(void* id, BOOLEAN) { loop().wake(reinterpret_cast<Id>(id)); }

  const win32::SharedHandle object_;
  const Id id_;
  HANDLE wait_ = nullptr;
};

bool isZombieOrGone(const os::ProcessRef& process) {
  const auto row = os::readProcess(process.pid, os::Detail::Marker);
  if (!row) return row.error().code == os::kNoSuchProcess;
  return row->state == os::ProcessState::Zombie ||
         (row->start.startTime != 0 && !os::sameStart(row->start, process.start));
}

}  // namespace

os::Status os::startEventThread() {
  return loop().start();
}

std::unique_ptr<os::Subscription> os::after(Milliseconds delay, std::function<void()> callback) {
  return std::make_unique<Timer>(delay, Entry{std::move(callback)});
}

std::unique_ptr<os::Subscription> os::onExit(const ProcessRef& process,
                                             std::function<void()> callback) {
  auto opened = win32::openProcess(process);
  if (opened) return win32::onSignaled(win32::share(std::move(*opened)), std::move(callback));
  return std::make_unique<Timer>(
      Milliseconds{}, Entry{std::move(callback), [process] { return isZombieOrGone(process); }});
}

void win32::post(std::function<void()> task) {
  loop().wake(loop().add({std::move(task)}));
}

std::unique_ptr<os::Subscription> win32::onSignaled(SharedHandle object,
                                                    std::function<void()> callback) {
  return std::make_unique<Wait>(std::move(object), std::move(callback));
}

os::Status win32::watchTransfers(HANDLE file) {
  if (CreateIoCompletionPort(file, loop().port(), kNobody, 0) == nullptr) {
    return lastError("CreateIoCompletionPort");
  }
  return os::Done{};
}

void win32::startTransfer(const std::function<BOOL(OVERLAPPED*)>& begin,
                          std::function<void(bool)> done) {
  auto transfer = std::make_unique<Transfer>();
  transfer->done = std::move(done);
  if (begin(transfer.get()) || GetLastError() == ERROR_IO_PENDING) {
    // The completion packet owns it now.
    static_cast<void>(transfer.release());
  } else {
    post([failed = std::move(transfer->done)] { failed(false); });
  }
}

}  // namespace procguard
