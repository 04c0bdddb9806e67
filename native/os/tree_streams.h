// The captured pipes of a tree, or its pseudo-terminal.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/process.h"
#include "os/result.h"

namespace procguard::os {

struct TerminalSize {
  uint16_t columns = 0;
  uint16_t rows = 0;
  // In pixels, or zero. Windows has no use for them.
  uint16_t width = 0;
  uint16_t height = 0;
};

// Thread-safe, and no call waits for a process.
class TreeStreams {
 public:
  virtual ~TreeStreams() = default;

  virtual void writeInput(std::string bytes) = 0;
  // Closes the child's stdin once all input is written. A terminal gets its end-of-file character.
  virtual void endInput() = 0;
  // After TreeSink::output asked for a pause.
  virtual void resumeOutput() = 0;

  // Fails without a pseudo-terminal.
  virtual Status resize(TerminalSize) { return Error{kNotSupported, "resize"}; }
  // The process group that has the pseudo-terminal's foreground, where there is such a thing.
  virtual std::optional<Pid> foreground() { return std::nullopt; }
  // Whether one of these members is blocked waiting for the input. False where that cannot be told.
  virtual bool isAwaitedBy(const std::vector<ProcessRow>&) { return false; }
};

}  // namespace procguard::os
