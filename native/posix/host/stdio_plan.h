// The descriptors that a request's stdio slots turn into.
#pragma once

#include "os/tree.h"
#include "posix/host/captured_pipes.h"

namespace procguard::posix {

class StdioPlan {
 public:
  static os::Result<StdioPlan> make(const os::TreeRequest& request, CapturedPipes& captured);

  // As in LaunchOptions::descriptors.
  const std::vector<int>& forChild() const { return forChild_; }
  void closeChildEnds() { childEnds_.clear(); }
  // The host's end of a slot that is not captured.
  int hostEndOf(int slot) const;
  std::vector<os::HostPipe> takeHostPipes();
  const std::optional<os::TerminalDevice>& terminal() const { return terminal_; }

 private:
  os::Status addTerminal(const os::TreeRequest& request, CapturedPipes& captured);
  os::Status addChannel(int slot, os::StdioSlot::Kind kind, bool isSocket, CapturedPipes& captured);

  std::vector<int> forChild_;
  std::optional<os::TerminalDevice> terminal_;
  std::vector<Descriptor> childEnds_;
  std::vector<std::pair<int, Descriptor>> hostEnds_;
};

}  // namespace procguard::posix
