// Which console a child gets, and asking a tree to end through it.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "os/result.h"
#include "win32/job.h"

namespace procguard::win32 {

// The flags for CreateProcess. None of them opens a window.
DWORD consoleFlags(bool shareTerminal, const std::vector<HANDLE>& stdio);

// Children inherit deafness to Ctrl-C, which a detached host has, and one that a CI runner started.
// While this object lives the host is not marked so, if it has no console or the child gets a new
// one to type into. It still ignores Ctrl-C.
class HearingCtrlC {
 public:
  explicit HearingCtrlC(bool isForPseudoConsole);
  HearingCtrlC(const HearingCtrlC&) = delete;
  HearingCtrlC& operator=(const HearingCtrlC&) = delete;
  ~HearingCtrlC();

 private:
  std::unique_lock<std::mutex> changed_;
};

struct Interruption {
  std::string keeperPath;
  // The leader, if it heads a process group on the host's console. Otherwise 0.
  os::Pid group = 0;
};

// A keeper that is sending the events. It ends with `job`.
struct Messenger {
  SharedHandle job;
  SharedHandle process;
};

// Only a process attached to a console can send it an event, and the host cannot leave its own.
os::Result<Messenger> interrupt(const Jobs& jobs, const PinnedProcesses& spared,
                                const Interruption& how, int signal);

// Once the messenger has exited: whether anybody was sent an event.
bool wasHeard(const Messenger& messenger);

}  // namespace procguard::win32
