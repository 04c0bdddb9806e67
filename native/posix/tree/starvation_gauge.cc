#include "posix/tree/starvation_gauge.h"

#include <utility>

namespace procguard::posix {

Clock::duration StarvationGauge::sample(const Rows& members, Clock::time_point now) {
  const auto earlier = std::exchange(last_, {});
  const Clock::duration elapsed = now - std::exchange(sampledAt_, now);
  Clock::duration longest{};
  for (const os::ProcessRow& row : members) {
    const auto turns = readProcessorTurns(row.pid);
    if (!turns) continue;
    const MemberKey key(row.ref());
    last_.emplace(key, *turns);
    const auto known = earlier.find(key);
    if (known == earlier.end()) {
      longest = std::max(longest, turns->waited);
    } else if (row.state == os::ProcessState::Running && turns->ran == known->second.ran) {
      // The kernel adds a wait up only when it ends.
      longest = std::max(longest, elapsed);
    } else {
      longest = std::max(longest, turns->waited - known->second.waited);
    }
  }
  return longest;
}

}  // namespace procguard::posix
