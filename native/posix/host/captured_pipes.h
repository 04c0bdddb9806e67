// The pipes, or the pseudo-terminal, that the event thread serves for a tree.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "os/tree.h"
#include "os/tree_streams.h"
#include "posix/host/keyboard.h"
#include "posix/host/pipe_input.h"
#include "posix/host/pipe_room.h"
#include "posix/host/pseudo_terminal.h"

namespace procguard::posix {

class CapturedPipes final : public os::TreeStreams,
                            public std::enable_shared_from_this<CapturedPipes> {
 public:
  explicit CapturedPipes(std::shared_ptr<os::TreeSink> sink) : sink_(std::move(sink)) {}

  // Before start() only. Slot 0 is the child's input.
  void add(int slot, Descriptor pipe);
  // Before start() only. Its output is slot 1's.
  os::Status addTerminal(PseudoTerminal terminal, bool isInput);
  // Before start() only. For any pipe of the tree, captured or not.
  void makeRoomIn(int pipe) { rooms_.emplace_back(pipe); }

  // Before start() only: the ends that output is read from.
  std::vector<int> outputDescriptors();
  // The same at any time, each while it cannot be closed.
  void forEachOutput(const std::function<void(int)>& visit);
  // Called on the event thread, with no lock held, before and after output is taken from a pipe.
  // Not called by flush(), and forgotten after the last one.
  using Announce = std::function<void(bool isTaken)>;
  void announceOutputTo(Announce announce);

  // Before start() only. Writers that outlive a tree which was not stopped then get a relay.
  void relayLeftoversBy(std::string keeperPath) { leftoversRelay_ = std::move(keeperPath); }

  void start();
  os::Result<std::shared_ptr<os::Relay>> relayOutput(const os::RelayOrder& order) override;
  bool isRelayed();
  void resumeOutput() override { start(); }
  void writeInput(std::string bytes) override;
  void endInput() override;
  os::Status resize(os::TerminalSize size) override;
  std::optional<TerminalModes> terminalModes() override;
  std::optional<os::Pid> foreground() override;
  std::optional<os::InputWaiter> findWaiter(const std::vector<os::ProcessRow>& members) override;
  void answer(const std::string& reply) override;

  // On the event thread: delivers all that has been written so far. After the `last` time, output
  // is read and dropped until its writers are gone, so that none of them meets SIGPIPE.
  void flush(bool last);
  // After that last time, in place of the dropping.
  void relayLeftovers();

 private:
  struct Pipe {
    int slot = 0;
    Descriptor descriptor;
    std::unique_ptr<os::Subscription> watch;
    bool isTerminal = false;

    void close();
  };

  UnderLock underLock();
  int master() const;
  void watchOutputs();
  void read(Pipe& pipe, size_t ofTerminal);

  std::mutex mutex_;
  std::shared_ptr<os::TreeSink> sink_;
  Announce announce_;
  std::list<Pipe> outputs_;
  // A terminal has one even if it is not the input.
  std::optional<Keyboard> keyboard_;
  std::optional<PipeInput> inputPipe_;
  // One of those two, or null.
  ChildInput* input_ = nullptr;
  // When output was last read, or input written.
  Clock::time_point trafficAt_ = Clock::now();
  WaiterSearch waiters_;
  std::list<PipeRoom> rooms_;
  std::string leftoversRelay_;
  // The outputs stay open until the end is reported, and are not read.
  bool isRelayed_ = false;
};

}  // namespace procguard::posix
