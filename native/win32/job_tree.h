// A guarded tree that is held in jobs.
#pragma once

#include <mutex>
#include <set>

#include "common/life_driver.h"
#include "os/tree.h"
#include "win32/console.h"
#include "win32/job_members.h"
#include "win32/job_meter.h"
#include "win32/job_streams.h"

namespace procguard::win32 {

struct TreeParts {
  Jobs jobs;
  PinnedProcess leader;
  os::TreePolicy policy;
  Interruption interruption;
  Captured captured;
  std::string unverified;
  std::shared_ptr<os::TreeSink> sink;
};

// Job messages can be lost, so none is used. Instead the tree waits for one live member at a time
// and then looks again. Until it is finished some wait or timer is pending, whose callback owns it.
class JobTree final : public os::Tree,
                      private Members,
                      public std::enable_shared_from_this<JobTree> {
 public:
  static std::shared_ptr<JobTree> start(TreeParts parts);
  explicit JobTree(TreeParts parts);

  // The order makes no difference: a console event reaches all who are on the console.
  void stop(os::StopRequest request) override;
  void kill() override;
  void abandon() override { kill(); }
  void release() override;
  bool signalLeader(int signal) override;
  bool signalMembers(int signal) override;
  os::Result<std::vector<os::ProcessRow>> members() override;
  os::Result<os::Usage> usage() override;
  void setTimeout(os::Milliseconds timeout) override;
  void attend(bool owesInput) override;
  void noteReading() override;
  os::TreeStreams& streams() override { return *streams_; }

 private:
  using Step = void (JobTree::*)();
  using Pending = std::unique_ptr<os::Subscription>;

  // On the event thread: runs `step`, then reports what has changed.
  void advance(Step step);
  std::function<void()> later(Step step = nullptr);
  void sendMessenger(int signal);

  // The rest is called with the lock held.
  void drive();
  void noteExit();
  os::ExitStatus exitStatus() const;
  bool leaderRuns() const { return leader_ && !isSignaled(leader_->get()); }
  void sampleOutput(policy::Look& look) const;
  void enforceCaps();
  void dissolve();
  void finish();

  bool isEmpty() override;
  os::Result<Rows> list() override;
  // A process leaves its job's list before it has let go of its files, and its children stay on it.
  Rows descendantsOf(const os::ProcessRef&) override { return {}; }
  Rows signalAll(Signals signals) override;
  void signalSome(const Rows&, Signals signals) override { signalAll(signals); }
  Rows killSome() override;
  void beginStop() override { members_.sparing().makeFinal(); }
  void keep(policy::Keeping keeping) override { members_.sparing().keep(keeping); }
  bool isSettling() const override { return members_.sparing().someAreUnsettled(); }
  Staying staying() const override;
  std::string blindSpot() const override;
  bool isPastAsking() const { return isTerminating_ || hasEnded_; }
  void ask(int signal);
  void endIfUnheard();
  void endIdleShells();
  void terminateWith(int signal);

  const Interruption interruption_;
  const std::shared_ptr<JobStreams> streams_;
  const std::string unverified_;

  std::mutex mutex_;
  // Null once its exit is noted.
  SharedHandle leader_;
  JobMembers members_;
  JobMeter meter_;
  LifeDriver driver_;
  JobStreams::Activity output_;
  // What has happened since the event thread last reported.
  os::TreeUpdate unreported_;
  bool isTerminating_ = false;
  bool isReleaseWanted_ = false;
  bool hasEnded_ = false;
  std::optional<os::Excess> exceeded_;
  // Of the first stop.
  std::optional<os::Milliseconds> gracePeriod_;
  // The signals that stand behind a console event and a termination, for the exit status.
  std::optional<int> askedWith_;
  std::optional<int> terminatedWith_;
  std::set<PinnedProcess::Key> idleShells_;
  SharedHandle awaited_;
  Messenger messenger_;

  Pending leaderWait_;
  // All that are of no use once the tree has ended.
  struct {
    Pending member, messenger, wake, caps, shells, hangUp;
  } pending_;
};

}  // namespace procguard::win32
