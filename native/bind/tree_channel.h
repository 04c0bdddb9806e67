// One guarded tree as the binding holds it: orders that wait for its start, and its events on their
// way to JavaScript.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <variant>

#include "common/tree_start.h"

namespace procguard::bind {

// No bytes mean the end of that slot's output.
struct Output {
  int slot = 0;
  std::string bytes;
};
struct InputDrained {
  bool open = true;
};
// Ends a wait for an event. A Worker can be terminated only while it runs JavaScript.
struct NothingYet {};
using TreeEvent = std::variant<StartOutcome, os::TreeUpdate, Output, InputDrained, NothingYet>;

class TreeChannel final : public os::TreeSink {
 public:
  using Action = std::function<void(os::Tree&)>;
  using Observer = std::function<void(const TreeEvent&)>;

  // An adopted tree may end with no word of its leader's exit. Unless it `readsAhead`, output that
  // JavaScript is not ready for stays in the terminal, where Ctrl-C discards it.
  TreeChannel(const os::TreePolicy& policy, bool wantsExit, bool readsAhead = true);

  // For a start that happens on another thread.
  void expect(const std::shared_ptr<TreeStart>& start);
  // Runs the actions that were waiting. With `announce`, the outcome becomes the first event.
  void started(const StartOutcome& outcome, bool announce);
  // Runs the action now, or as soon as the tree has started.
  void whenStarted(Action action);
  // The same for an action that ends the tree, so that it need not start at all.
  void end(Action action);
  // Empty before the start.
  std::optional<os::StartedTree> current();
  bool hasEnded();

  // From now on `notify` is called, on any thread, for each event that next() can take.
  void notifyThrough(std::function<void()> notify);
  std::optional<TreeEvent> next(std::optional<os::Milliseconds> wait);
  // Tells somebody besides the owner of the start and the end. False if the end has already come.
  bool observe(Observer observer);
  // Events wait, and with them the command, until this is undone or the tree is stopped.
  void holdBack(bool held);
  // The output that next() has yet to give, all slots in order of arrival.
  std::string copyQueuedOutput();
  // Output is dropped from now on.
  void mute();
  // Lets go of the tree if nothing more will happen and every event has been taken.
  bool retire();

  void update(os::TreeUpdate update) override;
  bool output(int slot, std::string bytes) override;
  void inputDrained(bool open) override;

  const os::StopRequest politeStop;

 private:
  void setHeldBack(bool held);
  void push(TreeEvent event);
  void notifyAll();
  void tellObserversOfEnd();

  const bool wantsExit_;
  const size_t mostQueuedBytes_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::weak_ptr<TreeStart> start_;
  std::optional<os::StartedTree> tree_;
  std::vector<Action> waiting_;
  bool settled_ = false;
  bool exited_ = false;
  bool ended_ = false;
  bool wasStopped_ = false;

  std::deque<TreeEvent> events_;
  std::function<void()> notify_;
  std::vector<Observer> observers_;
  size_t queuedBytes_ = 0;
  bool readingPaused_ = false;
  bool heldBack_ = false;
  bool muted_ = false;
};

}  // namespace procguard::bind
