// Which mechanisms this machine offers.
#pragma once

#include <string>
#include <string_view>

namespace procguard::os {

struct Features {
  // A signal goes through a handle to the process, not its pid.
  bool pinnedSignals = false;
  // A group can be signalled through its leader's handle, even after the leader is reaped.
  bool pinnedGroups = false;
  // Start markers carry a unique id.
  bool uniqueIds = false;
  // The exit of any process is an event, with no polling.
  bool exitEvents = false;
  // Descendants are found without reading every process.
  bool childLists = false;
  // Other processes can be read at all.
  bool processTable = false;
  // The kernel keeps every descendant within reach (a subreaper, a job).
  bool completeTrees = false;
  // The kernel ends the leader's group once nobody holds the tree, however the holders ended.
  bool kernelBackstop = false;
  // Spared processes outlive even a host that is killed.
  bool sparesOnHostDeath = false;
  // It can be told that a process is waiting for input.
  bool promptDetection = false;
  bool pseudoTerminals = false;
  // Which of os/process_facts.h can be had: being runnable, storage, input, and printing.
  bool seesRunnable = false;
  bool seesSaving = false;
  bool seesFilters = false;
  bool seesPrinting = false;
};

Features features();

// Whether PROCGUARD_DISABLE, a comma-separated list read once, names this mechanism. It forces the
// fallbacks: "pidfd", "pidfd-id", "pidfd-group", "children-file", "subreaper", "backstop",
// "syscall-file", "smaps-rollup", "rss-kinds", "pagemap", "sock-diag", "cpu-clocks", "io-file",
// "read-probe", "shelf", "statx", "stops-at-exit", on macOS "audit-token", and on Windows
// "host-descriptors" and "command-line-query".
bool isDisabled(std::string_view mechanism);
// That list. Other threads must not call getenv, which races with writes to `process.env`.
const std::string& disabledMechanisms();

}  // namespace procguard::os
