// A guarded tree that is held in jobs.
#pragma once

#include <map>
#include <mutex>

#include "os/tree.h"
#include "win32/child_stdio.h"
#include "win32/console.h"
#include "win32/job.h"

namespace procguard::win32 {

struct TreeParts {
  Jobs jobs;
  SharedHandle leader;
  os::TreePolicy policy;
  Interruption interruption;
  Captured captured;
  std::string unverified;
  std::shared_ptr<os::TreeSink> sink;
};

// Job messages can be lost, so none is used. Instead the tree waits for one live member at a time
// and then looks again. Until it is finished some wait or timer is pending, whose callback owns it.
class JobTree final : public os::Tree, public std::enable_shared_from_this<JobTree> {
 public:
  static std::shared_ptr<JobTree> start(TreeParts parts);
  explicit JobTree(TreeParts parts) : parts_(std::move(parts)) {}

  void stop(int signal, os::Milliseconds gracePeriod) override;
  void kill() override;
  void abandon() override { kill(); }
  void release() override;
  bool signalLeader(int signal) override;
  bool signalMembers(int signal) override;
  os::Result<std::vector<os::ProcessRow>> members() override;

  void writeInput(std::string bytes) override;
  void endInput() override;
  void resumeOutput() override;

 private:
  // Only ever advances.
  enum class Phase : uint8_t { Running, Asking, Killing, Overdue, Over };
  using Step = void (JobTree::*)();
  using Pending = std::unique_ptr<os::Subscription>;

  // On the event thread: runs `step`, then reports what has changed.
  void advance(Step step);
  std::function<void()> later(Step step = nullptr);
  void deliver(os::TreeUpdate update);
  void sendMessenger(int signal);

  // The rest is called with the lock held.
  void beginStop(int signal, os::Milliseconds gracePeriod);
  void stopLeftovers();
  void killMembers();
  void giveUp();
  void letGo();
  void ask(int signal);
  void endIfUnheard();
  void terminateWith(int signal);
  void noteTargets(const std::vector<PinnedProcess>& live);
  os::ExitStatus exitStatus() const;
  void applyLeftovers();
  std::optional<os::StopReport> endOrKeepWatching();
  os::StopReport finish(const std::vector<PinnedProcess>& survivors);

  std::mutex mutex_;
  TreeParts parts_;
  Phase phase_ = Phase::Running;
  bool exitReported_ = false;
  bool endReported_ = false;
  bool forced_ = false;
  // The signals that stand behind a console event and a termination, for the exit status.
  std::optional<int> askedWith_;
  std::optional<int> terminatedWith_;
  std::map<std::pair<os::Pid, uint64_t>, PinnedProcess> targets_;
  std::chrono::steady_clock::time_point deadline_;
  Messenger messenger_;
  Pending leaderWait_;
  Pending memberWait_;
  Pending messengerWait_;
  Pending timer_;
};

}  // namespace procguard::win32
