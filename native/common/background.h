// A few threads of our own for blocking work, so that libuv's pool neither delays it nor fills up.
#pragma once

#include <functional>

namespace procguard {

// Threads start on demand and stay. If none can be started, the task runs on the caller's thread.
void runInBackground(std::function<void()> task);

}  // namespace procguard
