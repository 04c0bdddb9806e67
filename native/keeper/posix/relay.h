#pragma once

#include <string_view>

namespace procguard::keeper {

// See os/tree_relay.h and posix/wire/relay_descriptors.h.
int runRelay(std::string_view outputCount);

}  // namespace procguard::keeper
