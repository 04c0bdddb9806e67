#include "posix/kernel/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

namespace procguard::posix {
namespace {
constexpr uint64_t kInterruptId = 0;
}

os::Result<Poller> Poller::create() {
  Poller poller;
  poller.queue_.reset(epoll_create1(EPOLL_CLOEXEC));
  if (!poller.queue_) return lastError("epoll_create1");
  poller.interrupter_.reset(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!poller.interrupter_) return lastError("eventfd");
  const os::Status added = poller.add(poller.interrupter_.get(), Readiness::Readable, kInterruptId);
  if (!added) return added.error();
  return poller;
}

os::Status Poller::add(int descriptor, Readiness readiness, uint64_t id) const {
  epoll_event event{};
  event.events = readiness == Readiness::Readable ? EPOLLIN : EPOLLOUT;
  event.data.u64 = id;
  if (epoll_ctl(queue_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0) {
    return lastError("epoll_ctl");
  }
  return os::Done{};
}

void Poller::remove(int descriptor, Readiness) const {
  epoll_ctl(queue_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
}

void Poller::interrupt() const {
  const uint64_t one = 1;
  [[maybe_unused]] const ssize_t written = write(interrupter_.get(), &one, sizeof one);
}

size_t Poller::wait(std::span<uint64_t> ready, int timeoutMs) const {
  std::array<epoll_event, 64> events{};
  const int capacity = static_cast<int>(std::min(events.size(), ready.size()));
  const int count = epoll_wait(queue_.get(), events.data(), capacity, timeoutMs);
  size_t stored = 0;
  for (int index = 0; index < count; ++index) {
    const uint64_t id = events[index].data.u64;
    eventfd_t interruptions = 0;
    if (id == kInterruptId) {
      eventfd_read(interrupter_.get(), &interruptions);
    } else {
      ready[stored++] = id;
    }
  }
  return stored;
}

}  // namespace procguard::posix
