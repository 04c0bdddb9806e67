// A tree as its keeper holds it. The leader is the keeper's child.
#pragma once

#include <csignal>

#include "posix/tree/holding.h"

namespace procguard::keeper {

class KeeperHolding : public posix::Holding {
 public:
  explicit KeeperHolding(os::Pid leader) : leader_(leader) {}

  void signalLeader(int signal) const {
    if (!leaderStatus()) kill(leader_, signal);
  }

  // Readable when look() is due, or negative.
  virtual int lookTrigger() const { return -1; }

 protected:
  const os::Pid leader_;
};

}  // namespace procguard::keeper
