#include "common/background.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "os/thread.h"

namespace procguard {
namespace {

constexpr size_t kMaxThreads = 4;

struct Pool {
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  size_t threads = 0;
  size_t idle = 0;
};

// Never destroyed: its threads may still run while the process exits.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

[[noreturn]] void serve() {
  Pool& shared = pool();
  for (;;) {
    std::unique_lock lock(shared.mutex);
    ++shared.idle;
    shared.wake.wait(lock, [&] { return !shared.tasks.empty(); });
    --shared.idle;
    const std::function<void()> task = std::move(shared.tasks.front());
    shared.tasks.pop_front();
    lock.unlock();
    try {
      task();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Running out of memory must not abort the host.
    }
  }
}

}  // namespace

void runInBackground(std::function<void()> task) {
  Pool& shared = pool();
  std::unique_lock lock(shared.mutex);
  const bool allBusy = shared.tasks.size() >= shared.idle;
  if (allBusy && shared.threads < kMaxThreads && os::startThread(serve)) ++shared.threads;
  if (shared.threads == 0) {
    lock.unlock();
    task();
    return;
  }
  shared.tasks.push_back(std::move(task));
  lock.unlock();
  shared.wake.notify_one();
}

}  // namespace procguard
