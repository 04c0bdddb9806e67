// The members of a tree that we did not start.
#pragma once

#include "common/visible_tree.h"

namespace procguard::posix {

// Only parentage leads to a new member, and a parent that dies takes that way with it. So whoever
// is about to die of a signal is suspended and walked first. Nobody is still suspended on return.
class VisibleMembers final : public Members {
 public:
  explicit VisibleMembers(os::VisibleTree& tree) : tree_(tree) {}

  // Nobody in the tree may be signalled by us.
  bool allRefuse();

  bool isEmpty() override { return tree_.firstAlive() == nullptr; }
  os::Result<Rows> list() override;
  // The tree follows descendants by itself, and knows whom to leave alone.
  Rows descendantsOf(const os::ProcessRef&) override { return {}; }
  Rows signalAll(Signals signals) override;
  void signalSome(const Rows& rows, Signals signals) override;
  Rows killSome() override;

 private:
  bool isWithinReach(const Rows& rows) const;
  bool mayHaveUnknownChildren(const Rows& rows) const;
  void send(const Rows& rows, Signals signals);

  os::VisibleTree& tree_;
};

}  // namespace procguard::posix
