// What the meter knows of one live member.
#pragma once

#include <vector>

#include "common/amount_over.h"
#include "posix/kernel/process_usage.h"

namespace procguard::posix {

struct Account {
  os::ProcessRef process;
  ProcessUsage usage;
  // For a fork, the least anonymous memory that it was seen with. It has allocated the rest itself.
  uint64_t inheritedBytes = UINT64_MAX;
  // As last measured.
  uint64_t lazilyFreedBytes = 0;

  // What no other member counts as its own.
  uint64_t ownBytes(const ProcessUsage& seen) const {
    return amountOver(amountOver(seen.anonymousBytes, inheritedBytes), lazilyFreedBytes);
  }
};

using Accounts = std::vector<Account>;

}  // namespace procguard::posix
