// All that a steward is told as it starts. It comes through a pipe from an addon of the same build.
#pragma once

#include "os/tree.h"

namespace procguard {

struct Charter {
  os::TreeRequest request;
  // It exists, and is private.
  std::string folder;
  std::string address;
  // Each side proves itself by its key. Whoever can read the job's record has both.
  std::string hostsKey;
  std::string stewardsKey;
  uint64_t maxOutput = 0;
  // Empty for none.
  std::string log;
  // If the leader fails, the rest is stopped. What it starts with a steward of its own is spared.
  bool isDaemon = false;
  // It was started by a Worker, which may end first, and then nobody would reap it.
  bool leavesParent = false;
};

std::string encodeCharter(Charter charter);
std::optional<Charter> decodeCharter(std::string_view bytes);

}  // namespace procguard
