// The one way in which a tree is stopped, in a keeper or in the host.
#pragma once

#include "posix/sys/clock.h"
#include "posix/tree/parents_first.h"
#include "posix/tree/remembered_members.h"

namespace procguard::posix {

// The longest pause between two looks at processes that are about to end.
inline constexpr Milliseconds kLongestPoll{25};

// It owns no timer: call advance() whenever something may have changed, and at nextWake().
//
// A member is stopped once it is seen gone. It is a survivor if it is still there some seconds
// after SIGKILL, whether or not that could be sent.
class StopSequence {
 public:
  // `terminalLeader` leads the session of a pseudo-terminal, which a stop hangs up.
  explicit StopSequence(Members& members, std::optional<os::ProcessRef> terminalLeader = {})
      : members_(members), terminalLeader_(terminalLeader) {}

  // Once a stop has been asked for, a later request can only bring SIGKILL forward. The polite
  // signal waits for `notBefore`, as far as the grace period allows.
  void request(os::StopRequest request, Clock::time_point notBefore = {});

  // The member has had a SIGTERM, and going parents first does not give it another.
  void noteTerminated(const os::ProcessRef& member) { terminated_ = member; }
  // Its filters have their moment to finish, even in a stop that begins after this.
  void noteLeaderExit(Clock::time_point when) { leaderExitedAt_ = when; }

  // Returns the report, once: when the tree is empty, or when its survivors have been waited for.
  std::optional<os::StopReport> advance();
  std::optional<Milliseconds> nextWake();

  bool isStopping() const { return state_ > State::Idle; }
  // Something has been sent, or is about to be.
  bool isSignalling() const { return isStopping() && Clock::now() >= notBefore_; }
  // Seen empty. Killing goes on after survivors were reported, until this holds.
  bool isOver() const { return state_ == State::Over; }

 private:
  enum class State : uint8_t { Idle, Requested, Graceful, Forcing, Besieging, Over };

  void beginPolitely();
  void continuePolitely();
  // False, with nothing sent, if the members cannot be listed.
  bool interruptAllBut(os::Pid leftOut);
  void force();
  bool finishIfEmpty();
  Clock::time_point patienceEnd() const;
  os::StopReport report(std::vector<os::Member> survivors);

  RememberedMembers members_;
  std::optional<os::ProcessRef> terminalLeader_;
  bool hangUpWaits_ = false;
  std::optional<os::ProcessRef> terminated_;
  std::optional<Clock::time_point> leaderExitedAt_;
  State state_ = State::Idle;
  os::StopRequest request_;
  // While some members have not had the polite signal.
  std::optional<ParentsFirst> order_;
  Rows passedOver_;
  Clock::time_point notBefore_;
  Clock::time_point lastCall_;
  // When SIGKILL is due, or, while killing, the next full sweep.
  Clock::time_point due_;
  std::optional<Clock::time_point> forcedAt_;
  Backoff backoff_;
};

}  // namespace procguard::posix
