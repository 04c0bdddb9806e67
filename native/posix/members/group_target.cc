#include "posix/members/group_target.h"

#include <csignal>

#include "posix/kernel/process_queries.h"

namespace procguard::posix {

int signalGroup(const GroupTarget& target, int signal) {
  if (target.group <= 1 || target.group == getpgrp()) return EINVAL;
  if (target.groupDescriptor >= 0) {
    return signal_safe::signalGroupDescriptor(target.groupDescriptor, signal);
  }
  const os::ProcessRef& witness = target.witness;
  if (witness.pid != 0 &&
      (getpgid(witness.pid) != target.group || !signal_safe::stillHoldsPid(witness))) {
    return ESRCH;
  }
  return kill(-target.group, signal) == 0 ? 0 : errno;
}

}  // namespace procguard::posix
