#include "win32/console.h"

#include <algorithm>

#include "win32/errors.h"
#include "win32/launch.h"
#include "win32/process_internals.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

bool hasConsole() {
  DWORD pid = 0;
  return GetConsoleProcessList(&pid, 1) > 0;
}

BOOL WINAPI swallowCtrlC(DWORD event) {
  return event == CTRL_C_EVENT;
}

// Were they inheritable for a moment, another thread's CreateProcess could pick them up, and its
// child would keep the jobs from closing. So they are copied into the messenger, which is told
// their values through a pipe.
os::Status handOver(const Jobs& jobs, HANDLE messenger, HANDLE pipe) {
  for (const SharedHandle& job : jobs) {
    HANDLE copy = nullptr;
    DWORD written = 0;
    if (!DuplicateHandle(GetCurrentProcess(), job->get(), messenger, &copy, JOB_OBJECT_QUERY, FALSE,
                         0) ||
        !WriteFile(pipe, &copy, sizeof copy, &written, nullptr)) {
      return lastError("DuplicateHandle");
    }
  }
  return os::Done{};
}

}  // namespace

DWORD consoleFlags(bool shareTerminal, const std::vector<HANDLE>& stdio) {
  if (shareTerminal && hasConsole()) return 0;
  // A console handle works only for those attached to its console. A group of their own keeps the
  // keyboard's Ctrl-C from them, and lets us reach them without reaching the host.
  if (std::ranges::any_of(stdio, isConsole)) return CREATE_NEW_PROCESS_GROUP;
  // A hidden console. With none at all, each console program in the tree would open a window.
  return CREATE_NO_WINDOW;
}

HearingCtrlC::HearingCtrlC(bool isForPseudoConsole) {
  static std::mutex& mutex = *new std::mutex;
  std::unique_lock lock(mutex);
  if (!ignoresCtrlC() || (hasConsole() && !isForPseudoConsole)) return;
  SetConsoleCtrlHandler(swallowCtrlC, TRUE);
  SetConsoleCtrlHandler(nullptr, FALSE);
  changed_ = std::move(lock);
}

HearingCtrlC::~HearingCtrlC() {
  if (!changed_) return;
  SetConsoleCtrlHandler(nullptr, TRUE);
  SetConsoleCtrlHandler(swallowCtrlC, FALSE);
}

os::Result<Messenger> interrupt(const Jobs& jobs, const PinnedProcesses& spared,
                                const Interruption& how, int signal) {
  // Ctrl-Break gets through to those who are deaf to Ctrl-C, as a new group is.
  const bool useBreak = signal == kSigBreak || how.group != 0 || (ignoresCtrlC() && hasConsole());
  os::Command command{
      .file = how.keeperPath,
      .argv = {"procguard-keeper", "interrupt", useBreak ? "break" : "c",
               std::to_string(how.group)},
  };
  for (const PinnedProcess& member : spared) {
    command.argv.push_back(std::to_string(member.process.pid));
  }
  const auto ownJob = createJob();
  if (!ownJob) return ownJob.error();
  HANDLE ends[2]{};
  // With room for all, since nobody reads yet.
  if (!CreatePipe(&ends[0], &ends[1], nullptr, static_cast<DWORD>(jobs.size() * sizeof(HANDLE)))) {
    return lastError("CreatePipe");
  }
  const Handle reader(ends[0]);
  const Handle writer(ends[1]);
  const auto launched = launch(
      command, {.job = (*ownJob)->get(), .stdio = {reader.get()}, .flags = DETACHED_PROCESS});
  if (!launched) return launched.error();
  if (const auto handed = handOver(jobs, launched->process->get(), writer.get()); !handed) {
    return handed.error();
  }
  launched->resume();
  return Messenger{*ownJob, launched->process};
}

bool wasHeard(const Messenger& messenger) {
  DWORD code = 0;
  return GetExitCodeProcess(messenger.process->get(), &code) && code == 0;
}

}  // namespace procguard::win32
