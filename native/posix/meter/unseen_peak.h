// The peak of a process that rose and ended between two looks.
#pragma once

#include "posix/kernel/exited_usage.h"
#include "posix/meter/account.h"

namespace procguard::posix {

// The kernel remembers the largest resident size among those that exited, with their mapped files
// in it. Memory is allocated a page to a fault, and files are mostly mapped many to one. So that
// size counts only as far as the faults between two looks can have taken a process, and without the
// files that any was seen with.
class UnseenPeak {
 public:
  void look(const Accounts& accounts, const ExitedUsage& exited);
  uint64_t bytes(const ExitedUsage& exited) const;

 private:
  uint64_t reachAt(uint64_t faultedBytes) const;

  // As of the last look.
  uint64_t faultedBytes_ = 0;
  uint64_t largestMember_ = 0;
  // Over all looks.
  uint64_t reach_ = 0;
  uint64_t mostFileBytes_ = 0;
};

}  // namespace procguard::posix
