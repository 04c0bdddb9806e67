// The tree's interface, and what it reports. job_tree_stop.cc has the stop sequence.
#include "win32/job_tree.h"

#include "os/process_table.h"
#include "win32/events.h"
#include "win32/signals.h"

namespace procguard::win32 {

std::shared_ptr<JobTree> JobTree::start(TreeParts parts) {
  auto tree = std::make_shared<JobTree>(std::move(parts));
  tree->resumeOutput();
  const std::lock_guard lock(tree->mutex_);
  tree->leaderWait_ = onSignaled(tree->parts_.leader, tree->later());
  return tree;
}

void JobTree::stop(int signal, os::Milliseconds gracePeriod) {
  const std::lock_guard lock(mutex_);
  beginStop(signal, gracePeriod);
  post(later());
}

void JobTree::kill() {
  stop(kSigKill, {});
}

void JobTree::release() {
  const std::lock_guard lock(mutex_);
  letGo();
  post(later());
}

bool JobTree::signalLeader(int signal) {
  const std::lock_guard lock(mutex_);
  if (exitReported_ || isSignaled(parts_.leader->get())) return false;
  if (!isFatal(signal)) return signal == 0;
  if (!TerminateProcess(parts_.leader->get(), kTerminatedCode)) return false;
  if (!terminatedWith_) terminatedWith_ = signal;
  return true;
}

bool JobTree::signalMembers(int signal) {
  const std::lock_guard lock(mutex_);
  if (const auto live = liveMembers(parts_.jobs); live && live->empty()) return false;
  if (!isFatal(signal)) return signal == 0;
  ask(signal);
  return true;
}

os::Result<std::vector<os::ProcessRow>> JobTree::members() {
  std::unique_lock lock(mutex_);
  const auto live = liveMembers(parts_.jobs);
  lock.unlock();
  if (!live) return live.error();
  std::vector<os::ProcessRow> rows;
  for (const PinnedProcess& member : *live) {
    auto row = os::readProcess(member.process.pid, os::Detail::Marker);
    if (row && row->state != os::ProcessState::Zombie) rows.push_back(std::move(*row));
  }
  return rows;
}

void JobTree::writeInput(std::string bytes) {
  if (!parts_.captured.input) return;
  post([input = parts_.captured.input, bytes = std::move(bytes)]() mutable {
    input->write(std::move(bytes));
  });
}

void JobTree::endInput() {
  if (parts_.captured.input) post([input = parts_.captured.input] { input->end(); });
}

void JobTree::resumeOutput() {
  for (const auto& output : parts_.captured.outputs) post([output] { output->resume(); });
}

std::function<void()> JobTree::later(Step step) {
  return [self = shared_from_this(), step] { self->advance(step); };
}

void JobTree::advance(Step step) {
  os::TreeUpdate update;
  std::unique_lock lock(mutex_);
  if (step != nullptr) (this->*step)();
  if (!exitReported_ && isSignaled(parts_.leader->get())) {
    update.exit = exitStatus();
    exitReported_ = true;
    leaderWait_ = nullptr;
    parts_.leader = nullptr;
    applyLeftovers();
  }
  if (!endReported_) update.end = endOrKeepWatching();
  if (update.end) endReported_ = true;
  lock.unlock();
  if (update.exit || update.end) deliver(std::move(update));
}

void JobTree::deliver(os::TreeUpdate update) {
  for (const auto& output : parts_.captured.outputs) {
    output->flush();
    if (update.end) output->detach();
  }
  if (update.end && parts_.captured.input) parts_.captured.input->detach();
  parts_.sink->update(std::move(update));
}

// Windows has only exit codes. One that our own request or termination explains is its signal.
os::ExitStatus JobTree::exitStatus() const {
  DWORD code = 0;
  if (!GetExitCodeProcess(parts_.leader->get(), &code)) return {};
  if (terminatedWith_ && code == kTerminatedCode) return {.signal = terminatedWith_};
  if (askedWith_ && code == CONTROL_C_EXIT) return {.signal = askedWith_};
  return {.code = code};
}

void JobTree::applyLeftovers() {
  if (phase_ != Phase::Running) return;
  if (parts_.policy.leftovers == os::Leftovers::Release) letGo();
  if (parts_.policy.leftovers == os::Leftovers::Stop) {
    timer_ = os::after(os::kLinger, later(&JobTree::stopLeftovers));
  }
}

void JobTree::letGo() {
  if (phase_ != Phase::Running) return;
  disarm(parts_.jobs);
  parts_.jobs.clear();
  phase_ = Phase::Over;
}

}  // namespace procguard::win32
