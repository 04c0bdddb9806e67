// The captured pipes of a tree, or its pseudo-terminal.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/process.h"
#include "os/result.h"
#include "os/tree_relay.h"

namespace procguard::os {

struct TerminalSize {
  uint16_t columns = 0;
  uint16_t rows = 0;
  // In pixels, or zero. Windows has no use for them.
  uint16_t width = 0;
  uint16_t height = 0;
};

// A member that waits for the tree's input.
struct InputWaiter {
  Pid pid = 0;
  std::string name;
  // It waits for nothing else. Otherwise it polls, as an event loop does while it works too.
  bool isBlocked = false;
  // The input is a terminal that hands over each key as it is typed.
  bool readsKeys = false;
  // It reads a line with the echo off.
  bool isSecret = false;
};

// Thread-safe, and no call waits for a process.
class TreeStreams {
 public:
  virtual ~TreeStreams() = default;

  virtual void writeInput(std::string bytes) = 0;
  // Closes the child's stdin once all input is written. On a terminal, each reader then gets
  // the end-of-file character.
  virtual void endInput() = 0;
  // After TreeSink::output asked for a pause.
  virtual void resumeOutput() = 0;
  // Before a release: from now on a relay reads the output, and the sink gets none. Null if there
  // is nothing left to relay. After a failure all is as before. It waits for the relay to start.
  virtual Result<std::shared_ptr<Relay>> relayOutput(const RelayOrder&) {
    return Error{kNotSupported, "relay"};
  }

  struct TerminalModes {
    bool echoes = false;
    bool readsByLines = false;
  };
  // Empty without a pseudo-terminal, and where they cannot be read.
  virtual std::optional<TerminalModes> terminalModes() { return std::nullopt; }
  // Fails without a pseudo-terminal.
  virtual Status resize(TerminalSize) { return Error{kNotSupported, "resize"}; }
  // The process group that has the pseudo-terminal's foreground, where there is such a thing.
  virtual std::optional<Pid> foreground() { return std::nullopt; }
  // Empty where that cannot be told, and while a reply to a query is awaited. One that is blocked
  // comes before one that polls, and that counts only once input and output have gone quiet.
  virtual std::optional<InputWaiter> findWaiter(const std::vector<ProcessRow>& /*members*/) {
    return std::nullopt;
  }
  // The pseudo-terminal's reply to one query. It is typed only to a program that takes it as one,
  // and is no part of the input: it may follow the end of that, and TreeSink does not hear of it.
  // Every query is to be answered, in order: replies are matched with queries by counting.
  virtual void answer(const std::string& /*reply*/) {}
};

}  // namespace procguard::os
