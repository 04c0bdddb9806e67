// What the event thread offers on POSIX beyond os/event_thread.h.
#pragma once

#include "os/event_thread.h"
#include "posix/kernel/poller.h"

namespace procguard::posix {

// Calls back for as long as the descriptor is ready. Cancel before closing the descriptor.
os::Result<std::unique_ptr<os::Subscription>> whenReady(int descriptor, Readiness readiness,
                                                        std::function<void()> callback);

// Calls back when the host is about to end in order. That waits a while for this to be dropped.
std::unique_ptr<os::Subscription> onHostEnd(std::function<void()> callback);

}  // namespace procguard::posix
