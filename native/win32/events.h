// What the event thread offers Windows code, beyond os/event_thread.h.
#pragma once

#include <functional>
#include <memory>

#include "os/event_thread.h"
#include "win32/handle.h"

namespace procguard::win32 {

// Runs `task` on the event thread, after those posted before it.
void post(std::function<void()> task);

// Calls back once, when `object` is signaled.
std::unique_ptr<os::Subscription> onSignaled(SharedHandle object, std::function<void()> callback);

// Must precede startTransfer on an overlapped handle.
os::Status watchTransfers(HANDLE file);

// `begin` calls ReadFile or WriteFile. `done` runs on the event thread whatever comes of that, and
// must own the buffer.
void startTransfer(const std::function<BOOL(OVERLAPPED*)>& begin,
                   std::function<void(bool succeeded)> done);

}  // namespace procguard::win32
