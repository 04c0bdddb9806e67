#include "common/background.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "os/thread.h"

namespace procguard {
namespace {

constexpr size_t kMostThreads = 4;

void runWithoutAborting(const std::function<void()>& task) {
  try {
    task();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Running out of memory must not abort the host.
  }
}

// Threads start on demand and stay, so a pool must never be destroyed.
class ThreadPool {
 public:
  void run(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    const bool needsThread = tasks_.size() >= idle_ && threads_ < kMostThreads;
    if (needsThread && os::startThread([this] { serve(); })) ++threads_;
    const bool isServed = threads_ > 0;
    if (isServed) tasks_.push_back(std::exchange(task, nullptr));
    lock.unlock();
    isServed ? wake_.notify_one() : task();
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      ++idle_;
      wake_.wait(lock, [this] { return !tasks_.empty(); });
      --idle_;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      runWithoutAborting(std::exchange(task, nullptr));
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
};

}  // namespace

void runInBackground(std::function<void()> task) {
  static ThreadPool& pool = *new ThreadPool;
  pool.run(std::move(task));
}

}  // namespace procguard
