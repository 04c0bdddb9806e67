#pragma once

#include <memory>
#include <vector>

#include "os/tree_relay.h"
#include "win32/handle.h"

namespace procguard::win32 {

// The relay's link is its stdin and stdout, its log is its stderr, and the outputs, which are
// overlapped, follow. After a failure none of them has been read, and nothing is logged.
os::Result<std::shared_ptr<os::Relay>> startRelay(const std::string& keeperPath, HANDLE log,
                                                  const std::vector<HANDLE>& outputs,
                                                  const std::string& unlogged);

}  // namespace procguard::win32
