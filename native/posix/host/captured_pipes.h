// The pipes, or the pseudo-terminal, that the event thread serves for a tree.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "os/tree.h"
#include "os/tree_streams.h"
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
  void announceOutputTo(std::function<void()> announce);

  void start();
  void resumeOutput() override { start(); }
  void writeInput(std::string bytes) override;
  void endInput() override;
  os::Status resize(os::TerminalSize size) override;
  std::optional<os::Pid> foreground() override;
  bool isAwaitedBy(const std::vector<os::ProcessRow>& members) override;

  // On the event thread: delivers all that has been written so far. After the `last` time, output
  // is read and dropped until its writers are gone, so that none of them meets SIGPIPE.
  void flush(bool last);

 private:
  struct Pipe {
    int slot = 0;
    Descriptor descriptor;
    std::unique_ptr<os::Subscription> watch;
    bool isTerminal = false;

    void close();
  };

  int master() const;
  bool hasInputUnderWay() const;
  void watchOutputs();
  void read(Pipe& pipe, size_t ofTerminal);
  void typeEndOfFile();
  void repeatEndOfFileAfter(os::Milliseconds pause);
  void watchInput();
  void write();
  bool writeQueued();

  std::mutex mutex_;
  std::shared_ptr<os::TreeSink> sink_;
  std::function<void()> announce_;
  std::list<Pipe> outputs_;
  Pipe input_;
  std::deque<std::string> unwritten_;
  size_t written_ = 0;
  bool inputHasFilled_ = false;
  bool inputEnded_ = false;
  bool inMidLine_ = false;
  // Set once a terminal's input has ended.
  std::unique_ptr<os::Subscription> endOfFileTimer_;
  int endOfFileRepeats_ = 0;
  // How many may still come, for keys that we typed and the user did not.
  size_t endOfFileEchoes_ = 0;
  // Held until the tree ends. Otherwise a command that closes its stdio would end the output, and
  // could not come back through /dev/tty.
  Descriptor slave_;
  std::list<PipeRoom> rooms_;
};

}  // namespace procguard::posix
