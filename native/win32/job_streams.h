// A tree's captured pipes or pseudo-console, and the order between their output and its updates.
#pragma once

#include <memory>
#include <vector>

#include "os/tree.h"
#include "win32/child_stdio.h"

namespace procguard::win32 {

class JobStreams final : public os::TreeStreams, public std::enable_shared_from_this<JobStreams> {
 public:
  JobStreams(Captured captured, std::shared_ptr<os::TreeSink> sink)
      : captured_(std::move(captured)), sink_(std::move(sink)) {}

  void writeInput(std::string bytes) override;
  void endInput() override;
  void answer(const std::string& reply) override;
  void resumeOutput() override;
  os::Result<std::shared_ptr<os::Relay>> relayOutput(const os::RelayOrder& order) override;
  os::Status resize(os::TerminalSize size) override;

  bool hasTerminal() const { return captured_.terminal != nullptr; }
  bool capturesOutput() const { return !captured_.outputs.empty(); }
  void hangUp() const;
  // Before the first update. Writers that outlive the tree then get a relay.
  void relayLeftoversBy(std::string keeperPath) { leftoversRelay_ = std::move(keeperPath); }

  // The rest is called on the event thread.
  struct Activity {
    std::chrono::steady_clock::time_point lastTaken;
    // The sink wants no more for now, so a writer may be waiting.
    bool isPaused = false;
  };
  Activity activity() const;
  // After all output that came before it.
  void deliver(os::TreeUpdate update);

 private:
  void awaitQuiet(int looksLeft);
  void deliverHeld();
  os::Result<std::shared_ptr<os::Relay>> relayNow(const os::RelayOrder& order, HANDLE log);

  const Captured captured_;
  const std::shared_ptr<os::TreeSink> sink_;
  std::string leftoversRelay_;
  bool exited_ = false;
  bool ended_ = false;
  std::vector<os::TreeUpdate> held_;
  std::unique_ptr<os::Subscription> patience_;
};

}  // namespace procguard::win32
