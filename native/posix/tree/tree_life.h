// A tree from its start to its end, the same in a keeper and in the host. It joins a holding, the
// caps and the policy.
#pragma once

#include "common/life_driver.h"
#include "posix/members/unspared_members.h"
#include "posix/meter/output_gauge.h"
#include "posix/tree/holding.h"

namespace procguard::posix {

struct TreeTerms {
  os::TreePolicy policy;
  // From when the total deadline counts.
  Clock::time_point requested;
  os::ProcessRef leader;
  os::Pid leadersSession = 0;
  // The id of the pipe that it was given as its stdin, or zero.
  uint64_t leadersInput = 0;
  bool hasPseudoTerminal = false;
  // Null if no output is captured.
  ForEachOutput forEachOutput;
};

// It owns no timer: call advance() after each order, whenever something may have changed, and at
// nextWake(). Once it is over, it no longer touches the members.
class TreeLife {
 public:
  TreeLife(Holding& holding, const TreeTerms& terms);

  void stop(const os::StopRequest& request);
  // With the policy's own signal, grace period and order.
  void stopPolitely() { stop(driver_.policy().stop); }
  // A stop that has begun goes on, and only those whom it keeps are released.
  void release() { isReleaseWanted_ = true; }
  void setTimeout(Milliseconds timeout) { driver_.setTimeout(timeout); }
  // Apart from any stop, and not to those that are spared. False if there is nobody.
  bool signalMembers(int signal) { return !isOver() && !unspared_.signalAll({signal}).empty(); }
  // The leader was sent this apart from any stop.
  void noteLeaderSignal(int signal) {
    if (signal == os::kTerminate) driver_.noteLeaderTerminated();
  }
  void noteRead(Clock::time_point at = Clock::now()) { driver_.noteRead(at); }
  void assumeBlocked() { driver_.assumeBlocked(); }
  void attend(bool owesInput) { driver_.attend(owesInput); }

  // Returns what has happened since the last call.
  os::TreeUpdate advance();
  std::optional<Milliseconds> nextWake();

  os::Usage usage();

  bool hasExited() const { return hasExited_; }
  bool wasStopped() const { return driver_.isStopping(); }
  bool isReleased() const { return isReleaseWanted_ && !wasStopped(); }
  // Released or seen empty. Survivors are reported earlier, and killing goes on until this holds.
  bool isOver() const { return isReleased() || driver_.isOver(); }

 private:
  void noticeExit(os::TreeUpdate& update);
  bool exceedsCaps();

  Holding& holding_;
  UnsparedMembers unspared_;
  LifeDriver driver_;
  Meter meter_;
  // Until a stop, or the end, has had the terminal's output go on.
  ForEachOutput terminal_;

  bool hasExited_ = false;
  bool isReleaseWanted_ = false;
  bool endReported_ = false;
  std::optional<os::Excess> exceeded_;
};

}  // namespace procguard::posix
