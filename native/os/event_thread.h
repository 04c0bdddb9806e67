// The one thread, shared by the whole process, that waits for the OS. It starts on first use,
// sleeps while nothing happens, and runs its callbacks one at a time.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "os/process.h"
#include "os/result.h"

namespace procguard::os {

using Milliseconds = std::chrono::milliseconds;

// Destroying it, on any thread, cancels without waiting: a callback that is already under way
// still runs, so callbacks hold their targets by shared or weak pointer.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

// Must have succeeded once before anything below is used.
Status startEventThread();

// Calls back once. A zero delay runs the callback as soon as the thread is free.
std::unique_ptr<Subscription> after(Milliseconds delay, std::function<void()> callback);

// Calls back once, when the process is a zombie or gone, which may already be so. It need not be a
// child. Polls where the OS offers no event; a process that cannot be read has not exited.
std::unique_ptr<Subscription> onExit(const ProcessRef& process, std::function<void()> callback);

}  // namespace procguard::os
