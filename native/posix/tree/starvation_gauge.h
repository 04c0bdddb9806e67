// Tells how long a tree was kept from running by others that wanted its processors.
#pragma once

#include <map>

#include "posix/kernel/process_usage.h"
#include "posix/sys/clock.h"
#include "posix/tree/members.h"

namespace procguard::posix {

class StarvationGauge {
 public:
  // The longest that any member has waited for a processor since the last call, or its own start.
  Clock::duration sample(const Rows& members, Clock::time_point now);

 private:
  std::map<MemberKey, ProcessorTurns> last_;
  Clock::time_point sampledAt_;
};

}  // namespace procguard::posix
