// Runs a policy::Life in the real world: it reads the clock and the facts, and sends the signals.
#pragma once

#include "common/members.h"
#include "policy/life.h"

namespace procguard {

// It owns no timer: call advance() after each order, whenever something may have changed, and at
// nextWake().
//
// A member is stopped once it is seen gone. It is a survivor if it is still there some seconds
// after SIGKILL, whether or not that could be sent.
//
// Members that are kept get another Life. It begins when the others have ended, or at once if a
// stop is ordered that applies to them too.
class LifeDriver {
 public:
  // Brings a look's news of captured output up to date. Null if none is captured.
  using SampleOutput = std::function<void(policy::Look&)>;

  LifeDriver(Members& members, policy::Terms terms, SampleOutput sampleOutput = nullptr);

  // Once a stop has been asked for, a later request can only bring SIGKILL forward, unless it takes
  // in members that the first one keeps: they are owed a whole grace period.
  void stop(const os::StopRequest& request);
  // Ends the grace period of the stop that is under way. Whoever that keeps is still kept.
  void hasten() { look_.stops.push_back({os::kKill}); }
  // Replaces the total deadline, from the next advance() on. Zero lifts it.
  void setTimeout(os::Milliseconds timeout);
  void noteLeaderExit(const os::ExitStatus& status);
  void noteLeaderTerminated() { look_.leaderWasTerminated = true; }
  // The host is taking output.
  void noteRead(policy::Time at = std::chrono::steady_clock::now());
  // For the next advance(): a read may just have taken what blocked the command.
  void assumeBlocked() { isAssumedBlocked_ = true; }
  // The host's event loop is turning. While it owes input and does not say so, nobody is idle.
  void attend(bool owesInput);

  // Fills in `timedOut` and `end`, each once: `end` when the tree is empty, or when its survivors
  // have been waited for. `settled` takes the place of an `end` at which some are kept.
  void advance(os::TreeUpdate& update);
  std::optional<os::Milliseconds> nextWake() const;

  const os::TreePolicy& policy() const { return life_->terms().policy; }
  bool isStopping() const { return life_->isStopping() || !look_.stops.empty(); }
  bool hasStoppedLeader() const { return hadStoppedLeader_ || life_->hasStoppedLeader(); }
  // Seen empty. Killing goes on after survivors were reported, until this holds.
  bool isOver() const { return isOver_; }

 private:
  void keep(policy::Keeping keeping);
  bool keepsSomeFromStop();
  void beginNextLife();
  // True if the tree is over. It is not while some are kept.
  bool finishIfEmpty(os::TreeUpdate& update);
  void conclude(os::StopReport report, os::TreeUpdate& update);
  void send(const policy::Step& step);
  void ask(Rows rows);
  void askAll();
  void noteAsked(const Rows& rows);
  Rows signalAll(Signals signals);
  void answer(const policy::Step& step);
  os::Result<Rows> list();
  Rows enrolWithStrays(const Rows& listed);
  void giveUp(os::TreeUpdate& update);
  os::StopReport report(std::vector<os::Member> survivors) const;

  Members& members_;
  const SampleOutput sampleOutput_;
  // Never empty.
  std::optional<policy::Life> life_;
  policy::Look look_;
  bool isAssumedBlocked_ = false;
  policy::Time wake_ = policy::Time::max();
  // All whom the stop has met.
  Roster roster_{true};
  policy::Keeping keeping_;
  // Those whom a stop that keeps some has asked, and with which signal. The stop that takes its
  // place does not send them that again.
  Roster asked_;
  int askedWith_ = 0;
  // Those that are kept have no deadlines.
  bool isFirstLife_ = true;
  // Of earlier Lives.
  bool hadStoppedLeader_ = false;
  bool wasForced_ = false;
  std::optional<os::Cut> earlierCut_;
  bool hasReported_ = false;
  bool isOver_ = false;
};

}  // namespace procguard
