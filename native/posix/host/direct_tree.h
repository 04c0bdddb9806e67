// Runs a TreeLife on the host's event thread, for a tree with no keeper.
#pragma once

#include <atomic>

#include "posix/host/direct_holding.h"
#include "posix/host/hosted_tree.h"
#include "posix/tree/tree_life.h"

namespace procguard::posix {

class DirectTree final : public HostedTree {
 public:
  DirectTree(TreeSurroundings around, DirectLeader leader, Backstop backstop, TreeTerms terms);

  void start();

  void stop(os::StopRequest request) override;
  void kill() override;
  void abandon() override { stop(politeStop_); }
  void release() override;
  bool signalLeader(int signal) override;
  bool signalMembers(int signal) override;
  os::Result<Rows> members() override;
  os::Result<os::Usage> usage() override;
  void setTimeout(Milliseconds timeout) override;
  void attend(bool owesInput) override;
  void noteReading() override { hasUnnotedRead_ = true; }

 private:
  TreeTerms withOutputs(TreeTerms terms);
  std::function<void()> whenFree(std::function<void()> callback);
  void noteRead(bool isTaken);
  void watchLeader();
  void step();
  void advance();
  void schedule(std::optional<Milliseconds> pause);

  const DirectLeader leader_;
  const os::StopRequest politeStop_;
  DirectHolding holding_;
  TreeLife life_;
  // Only the event thread reports.
  std::vector<os::TreeUpdate> unreported_;
  std::atomic<bool> hasUnnotedRead_ = false;
  Clock::time_point wakeAt_ = Clock::time_point::max();
  Backoff leaderLooks_;
  // Until its end is known.
  std::unique_ptr<os::Subscription> hostEndWatch_;
  std::unique_ptr<os::Subscription> leaderWatch_;
  std::unique_ptr<os::Subscription> timer_;
};

}  // namespace procguard::posix
