// Threads that the host does not notice.
#pragma once

#include <functional>

#include "os/result.h"

namespace procguard::os {

// Starts a detached thread that takes none of the host's signals. `body` must not throw.
Status startThread(std::function<void()> body);

}  // namespace procguard::os
