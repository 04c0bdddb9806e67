// The tree's interface, and its life. job_tree_stop.cc has what a stop sends.
#include "win32/job_tree.h"

#include "os/process_table.h"
#include "win32/events.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

constexpr os::Milliseconds kMemberPollInterval{50};

// A console event reaches all who are on the console, so there is no order.
os::StopRequest together(os::StopRequest request) {
  request.order = os::StopOrder::Together;
  return request;
}

policy::Terms termsOf(const TreeParts& parts) {
  policy::Terms terms{parts.policy, {parts.leader.process}};
  terms.policy.stop = together(parts.policy.stop);
  terms.patience = policy::kPatienceOnWindows;
  return terms;
}

}  // namespace

std::shared_ptr<JobTree> JobTree::start(TreeParts parts) {
  auto tree = std::make_shared<JobTree>(std::move(parts));
  if (tree->driver_.policy().leftovers == os::Leftovers::Release)
    tree->streams_->relayLeftoversBy(tree->interruption_.keeperPath);
  tree->streams_->resumeOutput();
  const std::lock_guard lock(tree->mutex_);
  tree->leaderWait_ = onSignaled(tree->leader_, tree->later());
  post(tree->later(&JobTree::enforceCaps));
  return tree;
}

JobTree::JobTree(TreeParts parts)
    : interruption_(std::move(parts.interruption)),
      streams_(std::make_shared<JobStreams>(std::move(parts.captured), std::move(parts.sink))),
      unverified_(std::move(parts.unverified)),
      leader_(parts.leader.handle),
      members_(std::move(parts.jobs), parts.leader, parts.policy.spare),
      driver_(*this, termsOf(parts),
              streams_->capturesOutput()
                  ? LifeDriver::SampleOutput([this](auto& look) { sampleOutput(look); })
                  : nullptr),
      gracePeriod_(parts.policy.stop.gracePeriod) {}

void JobTree::stop(os::StopRequest request) {
  const std::lock_guard lock(mutex_);
  if (hasEnded_) return;
  if (!driver_.isStopping()) gracePeriod_ = request.gracePeriod;
  driver_.stop(together(request));
  drive();
  post(later());
}

void JobTree::kill() {
  stop({.signal = os::kKill});
}

void JobTree::release() {
  const std::lock_guard lock(mutex_);
  dissolve();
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
  if (signal == os::kKill) driver_.stop({os::kKill});
  if (signal != os::kKill) ask(signal);
  drive();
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

void JobTree::setTimeout(os::Milliseconds timeout) {
  const std::lock_guard lock(mutex_);
  if (hasEnded_) return;
  driver_.setTimeout(timeout);
  post(later());
}

void JobTree::attend(bool owesInput) {
  const std::lock_guard lock(mutex_);
  driver_.attend(owesInput);
}

void JobTree::noteReading() {
  const std::lock_guard lock(mutex_);
  driver_.noteRead();
}

std::function<void()> JobTree::later(Step step) {
  return [self = shared_from_this(), step] { self->advance(step); };
}

void JobTree::advance(Step step) {
  const JobStreams::Activity output = streams_->activity();
  std::unique_lock lock(mutex_);
  output_ = output;
  if (step != nullptr) (this->*step)();
  drive();
  os::TreeUpdate update = std::exchange(unreported_, {});
  if (update.tellsUsage()) update.usage = meter_.read(members_);
  if (update.end) members_.close();
  lock.unlock();
  if (!update.isEmpty()) streams_->deliver(std::move(update));
}

void JobTree::drive() {
  if (leader_ && !leaderRuns()) noteExit();
  if (hasEnded_) return;
  driver_.advance(unreported_);
  if (unreported_.end) return finish();
  // Those that are kept have not been asked yet.
  if (!driver_.isStopping()) isTerminating_ = false;
  if (isReleaseWanted_) dissolve();
  if (hasEnded_) return;
  const auto wake = driver_.nextWake();
  pending_.wake = wake ? os::after(*wake, later()) : nullptr;
  if (leader_) return;
  pending_.member =
      awaited_ ? onSignaled(awaited_, later()) : os::after(kMemberPollInterval, later());
}

void JobTree::noteExit() {
  unreported_.exit = exitStatus();
  unreported_.leaderWasStopped = driver_.hasStoppedLeader();
  leaderWait_ = nullptr;
  leader_ = nullptr;
  driver_.noteLeaderExit(*unreported_.exit);
  if (driver_.policy().leftovers == os::Leftovers::Release) dissolve();
}

// Windows has only exit codes. One that our own request or termination explains is its signal.
os::ExitStatus JobTree::exitStatus() const {
  DWORD code = 0;
  if (!GetExitCodeProcess(leader_->get(), &code)) return {};
  if (terminatedWith_ && code == kTerminatedCode) return {.signal = terminatedWith_};
  if (askedWith_ && code == CONTROL_C_EXIT) return {.signal = askedWith_};
  return {.code = code};
}

void JobTree::sampleOutput(policy::Look& look) const {
  look.lastOutput = std::max(look.lastOutput, output_.lastTaken);
  look.lastRead = std::max(look.lastRead, output_.lastTaken);
  look.isBlocked = output_.isPaused;
}

void JobTree::enforceCaps() {
  const os::Caps& caps = driver_.policy().caps;
  if (!caps.any() || hasEnded_) return;
  exceeded_ = meter_.check(members_, caps);
  if (exceeded_) return driver_.stop({os::kKill});
  pending_.caps = os::after(kCapInterval, later(&JobTree::enforceCaps));
}

// A stop that has begun goes on, and only those whom it keeps are released.
void JobTree::dissolve() {
  isReleaseWanted_ = true;
  if (hasEnded_ || driver_.isStopping()) return;
  meter_.read(members_);
  members_.letGo();
  unreported_.end = {.unverified = blindSpot()};
  finish();
}

void JobTree::finish() {
  unreported_.end->exceeded = exceeded_;
  hasEnded_ = true;
  pending_ = {};
  messenger_ = {};
  awaited_ = nullptr;
}

}  // namespace procguard::win32
