#include "bind/tree_channel.h"

#include <algorithm>

namespace procguard::bind {
namespace {

constexpr size_t kReadAheadBytes = size_t{2} * 1024 * 1024;
// One full read of a terminal. Keys and prompts stay below it, and never cost a pause.
constexpr size_t kOneReadBytes = 4096;
// Small writes are joined while JavaScript is busy, so that they cost one event.
constexpr size_t kLargestJoinedBytes = size_t{64} * 1024;
constexpr os::Milliseconds kLongestBlock{100};

// Also what JavaScript has not asked for: a deadline, a cap, or the loss of the keeper.
bool tellsOfStop(const os::TreeUpdate& update) {
  const auto& end = update.end;
  return update.timedOut || update.leaderWasStopped ||
         (end && (end->exceeded || !end->unverified.empty()));
}

}  // namespace

TreeChannel::TreeChannel(const os::TreePolicy& policy, bool wantsExit, bool readsAhead)
    : politeStop(policy.stop),
      wantsExit_(wantsExit),
      mostQueuedBytes_(readsAhead ? kReadAheadBytes : kOneReadBytes) {}

void TreeChannel::expect(const std::shared_ptr<TreeStart>& start) {
  const std::lock_guard lock(mutex_);
  start_ = start;
}

void TreeChannel::started(const StartOutcome& outcome, bool announce) {
  std::unique_lock lock(mutex_);
  if (outcome.started) {
    // The tree is published last, so that no later action overtakes one that waited.
    while (!waiting_.empty()) {
      const auto actions = std::exchange(waiting_, {});
      lock.unlock();
      for (const auto& action : actions) action(*outcome.started->tree);
      lock.lock();
    }
    tree_ = *outcome.started;
  } else {
    exited_ = ended_ = muted_ = true;
    events_.clear();
    waiting_.clear();
  }
  settled_ = true;
  for (const Observer& observer : observers_) observer(outcome);
  tellObserversOfEnd();
  if (announce) events_.emplace_front(outcome);
  notifyAll();
}

void TreeChannel::whenStarted(Action action) {
  std::unique_lock lock(mutex_);
  if (!settled_) return waiting_.push_back(std::move(action));
  const std::shared_ptr<os::Tree> tree = tree_ ? tree_->tree : nullptr;
  // A tree calls us under its own lock, so we never call it under ours.
  lock.unlock();
  if (tree) action(*tree);
}

void TreeChannel::end(Action action) {
  holdBack(false);
  whenStarted(std::move(action));
  std::unique_lock lock(mutex_);
  const std::shared_ptr<TreeStart> start = start_.lock();
  lock.unlock();
  if (start) start->cancel();
}

bool TreeChannel::hasEnded() {
  const std::lock_guard lock(mutex_);
  return ended_;
}

std::optional<os::StartedTree> TreeChannel::current() {
  const std::lock_guard lock(mutex_);
  return tree_;
}

void TreeChannel::notifyThrough(std::function<void()> notify) {
  const std::lock_guard lock(mutex_);
  notify_ = std::move(notify);
  notifyAll();
}

std::optional<TreeEvent> TreeChannel::next(std::optional<os::Milliseconds> wait) {
  std::unique_lock lock(mutex_);
  // A released tree ends before its leader exits.
  const auto hasNews = [&] { return !events_.empty() || (ended_ && exited_); };
  if (wait && !arrived_.wait_for(lock, std::min(*wait, kLongestBlock), hasNews))
    return NothingYet{};
  if (events_.empty() || heldBack_) return std::nullopt;
  TreeEvent event = std::move(events_.front());
  events_.pop_front();
  if (const auto* taken = std::get_if<Output>(&event)) queuedBytes_ -= taken->bytes.size();
  if (!readingPaused_) return event;
  const bool resumes = queuedBytes_ <= mostQueuedBytes_ / 2;
  readingPaused_ = !resumes;
  lock.unlock();
  whenStarted([resumes](os::Tree& tree) {
    tree.noteReading();
    if (resumes) tree.streams().resumeOutput();
  });
  return event;
}

bool TreeChannel::observe(Observer observer) {
  const std::lock_guard lock(mutex_);
  if (!ended_) observers_.push_back(std::move(observer));
  return !ended_;
}

void TreeChannel::holdBack(bool held) {
  const std::lock_guard lock(mutex_);
  if (!wasStopped_) setHeldBack(held);
}

void TreeChannel::setHeldBack(bool held) {
  if (std::exchange(heldBack_, held) && !held) notifyAll();
}

std::string TreeChannel::copyQueuedOutput() {
  const std::lock_guard lock(mutex_);
  std::string bytes;
  for (const TreeEvent& event : events_) {
    if (const auto* queued = std::get_if<Output>(&event)) bytes += queued->bytes;
  }
  return bytes;
}

void TreeChannel::mute() {
  holdBack(false);
  const std::lock_guard lock(mutex_);
  muted_ = true;
}

bool TreeChannel::retire() {
  std::unique_lock lock(mutex_);
  if (!settled_ || !exited_ || !ended_ || !events_.empty()) return false;
  // The tree holds us as its sink.
  const auto breakingTheCycle = std::exchange(tree_, std::nullopt);
  notify_ = nullptr;
  lock.unlock();
  return true;
}

void TreeChannel::update(os::TreeUpdate update) {
  const std::lock_guard lock(mutex_);
  exited_ = exited_ || update.exit || (update.end && !wantsExit_);
  ended_ = ended_ || update.end;
  wasStopped_ = wasStopped_ || tellsOfStop(update);
  if (wasStopped_) setHeldBack(false);
  push(std::move(update));
  tellObserversOfEnd();
}

bool TreeChannel::output(int slot, std::string bytes) {
  const std::lock_guard lock(mutex_);
  if (muted_) return true;
  // A reader that keeps up has taken the last piece by now, and never pays for a pause.
  const bool isBehind = queuedBytes_ >= mostQueuedBytes_;
  queuedBytes_ += bytes.size();
  auto* last = events_.empty() ? nullptr : std::get_if<Output>(&events_.back());
  if (last != nullptr && last->slot == slot && !bytes.empty() &&
      last->bytes.size() + bytes.size() <= kLargestJoinedBytes) {
    last->bytes += bytes;
  } else {
    push(Output{slot, std::move(bytes)});
  }
  readingPaused_ = readingPaused_ || heldBack_ || isBehind;
  return !readingPaused_;
}

void TreeChannel::inputDrained(bool open) {
  const std::lock_guard lock(mutex_);
  push(InputDrained{open});
}

void TreeChannel::push(TreeEvent event) {
  // A start that was given up on may still get through.
  if (settled_ && !tree_) return;
  events_.push_back(std::move(event));
  arrived_.notify_one();
  if (settled_ && notify_) notify_();
}

void TreeChannel::notifyAll() {
  if (!settled_ || !notify_) return;
  for (size_t count = events_.size(); count > 0; --count) notify_();
}

// A quick command can end before its start is known, and they must hear of that first.
void TreeChannel::tellObserversOfEnd() {
  if (!settled_ || !ended_) return;
  for (const Observer& observer : std::exchange(observers_, {})) {
    for (const TreeEvent& event : events_) {
      const auto* update = std::get_if<os::TreeUpdate>(&event);
      if (update != nullptr && update->end)
        observer(os::TreeUpdate{.end = update->end, .usage = update->usage});
    }
  }
}

}  // namespace procguard::bind
