// The stop sequence: a console event, the grace period, termination, and seeing the jobs empty.
#include <algorithm>

#include "common/background.h"
#include "win32/events.h"
#include "win32/job_tree.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

// Termination waits for pending I/O, which a driver may never complete.
constexpr os::Milliseconds kSurvivorWait{5000};
constexpr os::Milliseconds kPollInterval{50};

auto keyOf(const PinnedProcess& member) {
  return std::pair(member.process.pid, member.process.start.startTime);
}

}  // namespace

void JobTree::beginStop(int signal, os::Milliseconds gracePeriod) {
  if (phase_ >= Phase::Killing) return;
  if (signal == kSigKill || gracePeriod.count() == 0) return killMembers();
  const auto deadline = std::chrono::steady_clock::now() + gracePeriod;
  if (phase_ == Phase::Asking && deadline >= deadline_) return;
  deadline_ = deadline;
  timer_ = os::after(gracePeriod, later(&JobTree::killMembers));
  if (phase_ == Phase::Asking) return;
  phase_ = Phase::Asking;
  const auto live = liveMembers(parts_.jobs);
  if (live) noteTargets(*live);
  if (!live || !live->empty()) ask(signal);
}

void JobTree::stopLeftovers() {
  if (phase_ == Phase::Running) beginStop(kSigTerm, parts_.policy.gracePeriod);
}

void JobTree::killMembers() {
  if (phase_ < Phase::Killing) terminateWith(kSigKill);
}

void JobTree::giveUp() {
  if (phase_ == Phase::Killing) phase_ = Phase::Overdue;
}

void JobTree::ask(int signal) {
  if (!isRequestToEnd(signal)) return terminateWith(signal);
  askedWith_ = signal;
  // Posted first, because a pool with no threads would run it here, under the lock.
  post([self = shared_from_this(), signal] {
    runInBackground([self, signal] { self->sendMessenger(signal); });
  });
}

void JobTree::sendMessenger(int signal) {
  std::unique_lock lock(mutex_);
  if (phase_ >= Phase::Killing) return;
  const Jobs jobs = parts_.jobs;
  lock.unlock();
  const auto messenger = interrupt(jobs, parts_.interruption, signal);
  lock.lock();
  if (phase_ >= Phase::Killing) return;
  messenger_ = messenger ? *messenger : Messenger{};
  if (messenger) {
    messengerWait_ = onSignaled(messenger->process, later(&JobTree::endIfUnheard));
  } else {
    post(later(&JobTree::endIfUnheard));
  }
}

// A grace period is of no use to a tree that could not be asked.
void JobTree::endIfUnheard() {
  if (phase_ >= Phase::Killing) return;
  if (messenger_.process && !isSignaled(messenger_.process->get())) return;
  if (!messenger_.process || !wasHeard(messenger_)) terminateWith(askedWith_.value_or(kSigKill));
  messengerWait_ = nullptr;
  messenger_ = {};
}

void JobTree::terminateWith(int signal) {
  const bool stopping = phase_ != Phase::Running || signal == kSigKill;
  if (stopping) {
    const auto live = liveMembers(parts_.jobs);
    if (live) noteTargets(*live);
    forced_ = forced_ || !live || !live->empty();
    phase_ = std::max(phase_, Phase::Killing);
    timer_ = os::after(kSurvivorWait, later(&JobTree::giveUp));
  }
  if (!terminatedWith_ && !exitReported_ && !isSignaled(parts_.leader->get())) {
    terminatedWith_ = signal;
  }
  terminate(parts_.jobs);
}

void JobTree::noteTargets(const std::vector<PinnedProcess>& live) {
  for (const PinnedProcess& member : live) {
    // One that is still being created has no name yet, and may turn out to be conhost.exe.
    if (!member.name.empty()) targets_.emplace(keyOf(member), member);
  }
}

std::optional<os::StopReport> JobTree::endOrKeepWatching() {
  if (phase_ == Phase::Over) return finish({});
  if (phase_ == Phase::Running && !exitReported_) return std::nullopt;

  const auto listed = liveMembers(parts_.jobs);
  std::vector<PinnedProcess> remaining = listed ? *listed : std::vector<PinnedProcess>{};
  if (phase_ != Phase::Running) noteTargets(remaining);
  if (phase_ >= Phase::Killing) terminate(parts_.jobs);
  // A process leaves its job's list before it has let go of its files.
  if (remaining.empty()) {
    for (const auto& [key, target] : targets_) {
      if (target.handle && !isSignaled(target.handle->get())) remaining.push_back(target);
    }
  }

  if (phase_ == Phase::Overdue) {
    if (!listed) parts_.unverified = "the job's members could not be listed";
    return finish(remaining);
  }
  if (listed && remaining.empty()) {
    // Otherwise the leader is on its way out, and its wait brings us back.
    if (exitReported_) return finish({});
  } else if (listed && remaining.front().handle) {
    memberWait_ = onSignaled(remaining.front().handle, later());
  } else {
    memberWait_ = os::after(kPollInterval, later());
  }
  return std::nullopt;
}

os::StopReport JobTree::finish(const std::vector<PinnedProcess>& survivors) {
  os::StopReport report{.forced = forced_, .unverified = parts_.unverified};
  for (const PinnedProcess& survivor : survivors) {
    targets_.erase(keyOf(survivor));
    report.survivors.push_back({survivor.process, survivor.name});
  }
  for (const auto& [key, target] : targets_)
    report.stopped.push_back({target.process, target.name});
  phase_ = Phase::Over;
  targets_.clear();
  memberWait_ = nullptr;
  messengerWait_ = nullptr;
  timer_ = nullptr;
  messenger_ = {};
  // Closing them ends any conhost.exe that is left.
  parts_.jobs.clear();
  return report;
}

}  // namespace procguard::win32
