// The tree's interface, and its life until a stop. job_tree_stop.cc has the stop sequence.
#include "win32/job_tree.h"

#include "os/process_table.h"
#include "win32/events.h"
#include "win32/signals.h"

namespace procguard::win32 {

std::shared_ptr<JobTree> JobTree::start(TreeParts parts) {
  auto tree = std::make_shared<JobTree>(std::move(parts));
  tree->streams_->resumeOutput();
  const std::lock_guard lock(tree->mutex_);
  tree->leaderWait_ = onSignaled(tree->leader_, tree->later());
  post(tree->later(&JobTree::enforceCaps));
  return tree;
}

JobTree::JobTree(TreeParts parts)
    : policy_(std::move(parts.policy)),
      interruption_(std::move(parts.interruption)),
      streams_(std::make_shared<JobStreams>(std::move(parts.captured), std::move(parts.sink))),
      leader_(parts.leader.handle),
      members_(std::move(parts.jobs), parts.leader, policy_.spare),
      clock_(policy_, Clock::now()),
      report_{.unverified = std::move(parts.unverified)} {}

void JobTree::stop(os::StopRequest request) {
  const std::lock_guard lock(mutex_);
  beginStop(request.signal, request.gracePeriod);
  post(later());
}

void JobTree::kill() {
  stop({.signal = kSigKill});
}

void JobTree::release() {
  const std::lock_guard lock(mutex_);
  letGo();
  post(later());
}

bool JobTree::signalLeader(int signal) {
  const std::lock_guard lock(mutex_);
  if (!leaderRuns()) return false;
  if (!isFatal(signal)) return signal == 0;
  if (!TerminateProcess(leader_->get(), kTerminatedCode)) return false;
  if (!terminatedWith_) terminatedWith_ = signal;
  return true;
}

bool JobTree::signalMembers(int signal) {
  const std::lock_guard lock(mutex_);
  if (const auto live = members_.live(); live && live->empty()) return false;
  if (!isFatal(signal)) return signal == 0;
  ask(signal);
  post(later());
  return true;
}

os::Result<std::vector<os::ProcessRow>> JobTree::members() {
  std::unique_lock lock(mutex_);
  const auto live = members_.live();
  lock.unlock();
  if (!live) return live.error();
  std::vector<os::ProcessRow> rows;
  for (const PinnedProcess& member : *live) {
    auto row = os::readProcess(member.process.pid, os::Detail::Marker);
    if (row && row->state != os::ProcessState::Zombie) rows.push_back(std::move(*row));
  }
  return rows;
}

os::Result<os::Usage> JobTree::usage() {
  const std::lock_guard lock(mutex_);
  return meter_.read(members_);
}

void JobTree::attend(bool owesInput) {
  const std::lock_guard lock(mutex_);
  clock_.attend(owesInput, Clock::now());
}

std::function<void()> JobTree::later(Step step) {
  return [self = shared_from_this(), step] { self->advance(step); };
}

void JobTree::advance(Step step) {
  const Clock::time_point lastOutput = streams_->lastOutput();
  os::TreeUpdate update;
  std::unique_lock lock(mutex_);
  if (step != nullptr) (this->*step)();
  if (leader_ && !leaderRuns()) noteExit(update);
  if (!endReported_) update.end = endOrKeepWatching();
  if (phase_ == Phase::Running) {
    clock_.noteOutput(lastOutput);
    obeyClock(update);
  }
  if (update.exit || update.end) update.usage = meter_.read(members_);
  if (update.end) {
    endReported_ = true;
    members_.close();
  }
  lock.unlock();
  if (!update.isEmpty()) streams_->deliver(std::move(update));
}

void JobTree::noteExit(os::TreeUpdate& update) {
  update.exit = exitStatus();
  update.leaderWasStopped = leaderWasStopped_;
  leaderWait_ = nullptr;
  leader_ = nullptr;
  clock_.noteLeaderExit(Clock::now());
  if (policy_.leftovers == os::Leftovers::Release) letGo();
}

// Windows has only exit codes. One that our own request or termination explains is its signal.
os::ExitStatus JobTree::exitStatus() const {
  DWORD code = 0;
  if (!GetExitCodeProcess(leader_->get(), &code)) return {};
  if (terminatedWith_ && code == kTerminatedCode) return {.signal = terminatedWith_};
  if (askedWith_ && code == CONTROL_C_EXIT) return {.signal = askedWith_};
  return {.code = code};
}

void JobTree::obeyClock(os::TreeUpdate& update) {
  const Clock::time_point now = Clock::now();
  clock_.look(now);
  update.timedOut = clock_.expired(now);
  if (update.timedOut) {
    beginStop(policy_.deadlines.signal, policy_.gracePeriod);
  } else if (clock_.hasLingered(now)) {
    const bool cutsOutput = clock_.cutsOutput();
    beginStop(kSigTerm, policy_.gracePeriod);
    report_.outputCut = cutsOutput && !targets_.empty();
  } else {
    const auto due = clock_.nextDue();
    if (due) pending_.clock = os::after(std::chrono::ceil<os::Milliseconds>(*due - now), later());
    return;
  }
  post(later());
}

void JobTree::enforceCaps() {
  if (!policy_.caps.any() || phase_ >= Phase::Killing) return;
  report_.exceeded = meter_.check(members_, policy_.caps);
  if (report_.exceeded) return killMembers();
  pending_.caps = os::after(kCapInterval, later(&JobTree::enforceCaps));
}

void JobTree::letGo() {
  if (phase_ != Phase::Running) return;
  meter_.read(members_);
  members_.letGo();
  phase_ = Phase::Over;
}

}  // namespace procguard::win32
