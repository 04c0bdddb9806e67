#pragma once

#include <cstdint>

namespace procguard {

// A difference that stops at zero.
constexpr uint64_t amountOver(uint64_t value, uint64_t base) {
  return value > base ? value - base : 0;
}

}  // namespace procguard
