#include "os/thread.h"

#include <pthread.h>

#include <cerrno>
#include <memory>

#include "posix/sys/blocked_signals.h"
#include "posix/sys/thread.h"

namespace procguard::os {
namespace {

bool threadsForbidden = false;

// musl's default of 128 KiB is too tight for read buffers.
constexpr size_t kStackBytes = size_t{1024} * 1024;

void* runBody(void* body) {
  const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(body));
  (*owned)();
  return nullptr;
}

}  // namespace

Status startThread(std::function<void()> body) {
  if (threadsForbidden) return Error{-EPERM, "pthread_create"};
  auto owned = std::make_unique<std::function<void()>>(std::move(body));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const posix::BlockedSignals inheritedByTheThread;
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, runBody, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) return Error{-error, "pthread_create"};
  static_cast<void>(owned.release());
  return Done{};
}

}  // namespace procguard::os

void procguard::posix::forbidThreads() {
  os::threadsForbidden = true;
}
