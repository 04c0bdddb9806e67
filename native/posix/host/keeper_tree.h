// The host's side of a tree that a keeper holds.
#pragma once

#include <condition_variable>

#include "posix/host/hosted_tree.h"
#include "posix/host/keeper_watchdog.h"
#include "posix/wire/keeper_link.h"

namespace procguard::posix {

class KeeperTree final : public HostedTree {
 public:
  KeeperTree(TreeSurroundings around, KeeperLink keeper, os::TreePolicy policy);

  void start();

  void stop(os::StopRequest request) override;
  void kill() override;
  void abandon() override;
  void release() override;
  bool signalLeader(int signal) override;
  bool signalMembers(int signal) override;
  os::Result<Rows> members() override;
  os::Result<os::Usage> usage() override;
  void setTimeout(Milliseconds timeout) override;
  void attend(bool owesInput) override;
  void noteReading() override;
  void noteClosed(int slot) override;

 private:
  bool isHeld() const { return keeper_ && !ended_ && !released_; }
  void listen();
  void tell(protocol::Message message);
  std::optional<protocol::Answer> ask(protocol::Question::Topic topic,
                                      std::unique_lock<std::mutex>& lock);
  void announceOutput();
  void receive();
  void receiveUnread();
  void accept(os::TreeUpdate update);
  void watchLeader();
  void watchKeeper();
  bool awaitsKeepersExit();
  void onKeeperGone();
  void rescue();
  void awaitExitWithoutKeeper();

  std::optional<KeeperLink> keeper_;
  const os::ProcessRef leader_;
  const os::TreePolicy policy_;
  KeeperWatchdog watchdog_;
  const Clock::time_point startedAt_ = Clock::now();
  std::condition_variable answered_;
  bool exited_ = false;
  bool ended_ = false;
  bool released_ = false;
  os::TreeUpdate heldBack_;
  os::Usage lastUsage_;
  Clock::time_point nextOutputNotice_;
  Backoff exitLooks_;
  std::unique_ptr<Rescue> rescue_;
  std::unique_ptr<os::Subscription> socketWatch_;
  std::unique_ptr<os::Subscription> leaderWatch_;
  std::unique_ptr<os::Subscription> unreadTimer_;
  std::unique_ptr<os::Subscription> timer_;
};

}  // namespace procguard::posix
