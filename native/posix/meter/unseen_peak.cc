#include "posix/meter/unseen_peak.h"

#include <algorithm>

namespace procguard::posix {

void UnseenPeak::look(const Accounts& accounts, const ExitedUsage& exited) {
  uint64_t faulted = exited.faultedBytes;
  uint64_t largest = 0;
  for (const Account& account : accounts) {
    const ProcessUsage& usage = account.usage;
    faulted += usage.faultedBytes + usage.reapedFaultedBytes;
    largest = std::max(largest, usage.anonymousBytes + usage.sharedBytes);
    mostFileBytes_ = std::max(mostFileBytes_, usage.fileBytes);
  }
  reach_ = reachAt(faulted);
  faultedBytes_ = std::max(faultedBytes_, faulted);
  largestMember_ = largest;
}

uint64_t UnseenPeak::bytes(const ExitedUsage& exited) const {
  const uint64_t peak = amountOver(exited.peakResidentBytes, mostFileBytes_);
  // No process runs without a fault, so a kernel that reports none does not count them, as gVisor.
  return exited.faultedBytes == 0 ? peak : std::min(peak, reachAt(exited.faultedBytes));
}

uint64_t UnseenPeak::reachAt(uint64_t faultedBytes) const {
  return std::max(reach_, largestMember_ + amountOver(faultedBytes, faultedBytes_));
}

}  // namespace procguard::posix
