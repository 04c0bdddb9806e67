// Parsers for what /proc says of a thread's wait. They are pure and accept any bytes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace procguard::procfs {

struct BlockedCall {
  long number = -1;
  uint64_t first = 0;
  uint64_t second = 0;
  uint64_t third = 0;
  uint64_t fourth = 0;
  uint64_t fifth = 0;
};

// From `syscall`. A thread that is in no call reads as "running", or as -1.
BlockedCall parseBlockedCall(std::string_view text);

// From the `fdinfo` of an epoll instance: the descriptors below `limit` that it waits to read.
std::vector<int> parseEpollReads(std::string_view text, int limit);

}  // namespace procguard::procfs
