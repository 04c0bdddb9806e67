#pragma once

#include <memory>
#include <vector>

#include "os/tree_relay.h"

namespace procguard::posix {

// The outputs are non-blocking. After a failure none of them has been read, and nothing is logged.
os::Result<std::shared_ptr<os::Relay>> startRelay(const os::RelayOrder& order,
                                                  const std::vector<int>& outputs,
                                                  const std::string& unlogged);

}  // namespace procguard::posix
