// One connection of a host, from its greeting until it goes.
#pragma once

#include "keeper/steward/steward.h"

namespace procguard::steward {

struct Keys {
  std::string hosts;
  std::string stewards;
};

// Blocks for as long as the visit lasts.
void serveVisit(Steward& steward, const Keys& keys, const std::shared_ptr<os::Link>& link);

}  // namespace procguard::steward
