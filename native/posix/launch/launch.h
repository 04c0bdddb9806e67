// Starting one process.
#pragma once

#include <csignal>
#include <vector>

#include "os/tree.h"
#include "posix/kernel/backstop.h"

namespace procguard::posix {

enum class Placement : uint8_t {
  OwnSession,
  CallersGroup,
  // In the caller's session, and in the foreground if that has a terminal.
  OwnGroup,
  // The same in a session that the caller leads and stays in, as an interactive shell does.
  Foreground,
};

// The session that the caller was started in is somebody else's, and the command is born into it.
inline bool sharesSession(Placement placement) {
  return placement == Placement::CallersGroup || placement == Placement::OwnGroup;
}

// In LaunchOptions::descriptors: /dev/null for 0 to 2, and nothing above.
inline constexpr int kNoDescriptor = -1;

struct LaunchOptions {
  // What the child gets as its descriptor 0, 1, 2 and so on.
  std::vector<int> descriptors;
  Placement placement = Placement::OwnSession;
  // The caller moves to a session of its own before the child executes anything.
  bool callerLeavesSession = false;
  // For the keeper: signals stay blocked and ignored, and unused descriptors stay closed.
  bool bare = false;
  // It takes the first terminal among its descriptors 0 to 2: for its new session, or else the
  // foreground of that.
  bool takesTerminal = false;
  // If set, the child sends these bytes there, followed by its pid, before it executes anything.
  int announceTo = kNoDescriptor;
  std::string_view announcement;
  // The child inherits descriptors that are not close-on-exec, also on macOS.
  bool keepsInheritable = false;
  // What the caller inherited as ignored and now handles. A transparent command ignores it again.
  sigset_t formerlyIgnored{};
  // If set, the child aims it at itself, with its group if it leads one.
  const Backstop* backstop = nullptr;
  // If set, an interruption kills a child that has not got through its exec.
  os::StartControl* control = nullptr;

  bool isHostsCommand() const { return control != nullptr && !bare; }
};

// Returns once the child runs the command, at a cost that does not grow with the caller's memory
// (unless it changes user or the caller leaves its session). After a failure there is no child.
os::Result<os::Pid> launch(const os::Command& command, const LaunchOptions& how);

struct Leader {
  os::ProcessRef process;
  os::Image image;
};

// Describes a child that was just launched and is not yet reaped.
Leader describeLeader(os::Pid child, const os::Command& command);

}  // namespace procguard::posix
