#pragma once

#include <cstdint>

namespace procguard::posix {

// Who waits for the input of a terminal.
enum class Reader : uint8_t {
  // None is seen, though one who only peeks now and then never is.
  Nobody,
  Unknown,
  // In select, poll or the like.
  Polling,
  // In a read, so that a key is taken at once.
  Blocked,
};

}  // namespace procguard::posix
