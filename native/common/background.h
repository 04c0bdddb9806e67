// A few threads of our own for blocking work, so that libuv's pool neither delays it nor fills up.
#pragma once

#include <functional>

namespace procguard {

// For work that ends by itself. If no thread can be started, the task runs on the caller's.
void runInBackground(std::function<void()> task);

}  // namespace procguard
