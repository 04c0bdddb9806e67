// A wrapper while its command runs: it passes signals in, and the exit status out.
#pragma once

#include <array>

#include "common/wrap_arguments.h"
#include "keeper/posix/sleep.h"
#include "posix/wire/keeper_link.h"

namespace procguard::keeper {

// Call it before the keeper is started. What is ignored stays so, for the command to inherit.
void catchSignals(Sleeper& sleeper);

class StandIn {
 public:
  // `notes` is where to say how the tree ended, or kNoDescriptor.
  StandIn(posix::KeeperLink& keeper, const WrapArguments& given, posix::Placement placement,
          int notes);

  // Returns our exit status, or dies of the signal that the command died of.
  int run(const Sleeper& sleeper);

 private:
  void forwardSignals();
  void signalRestOfGroup(int signal);
  void watchParent();
  void stop();
  void accept(const os::TreeUpdate& update);
  void onCommandExit(const os::ExitStatus& status);
  void leaveKeeperToHost();
  void rescue(const Sleeper& sleeper);

  posix::KeeperLink& keeper_;
  const WrapArguments& given_;
  const posix::Placement placement_;
  const int notes_;
  posix::Descriptor parentExit_;
  std::optional<os::ExitStatus> exit_;
  std::array<bool, NSIG> forwarded_{};
  bool stopping_ = false;
  bool timedOut_ = false;
  bool wasCut_ = false;
  // By a signal that we passed on. As in any stop, the work that ends with it is not cut short.
  bool wasAskedToEnd_ = false;
  bool ended_ = false;
  bool keeperStays_ = false;
};

}  // namespace procguard::keeper
