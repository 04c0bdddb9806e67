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

bool isConsole(HANDLE handle) {
  DWORD mode = 0;
  return GetFileType(handle) == FILE_TYPE_CHAR && GetConsoleMode(handle, &mode);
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

HearingCtrlC::HearingCtrlC() {
  static std::mutex& mutex = *new std::mutex;
  std::unique_lock lock(mutex);
  if (ignoresCtrlC() && !hasConsole() && SetConsoleCtrlHandler(nullptr, FALSE)) {
    changed_ = std::move(lock);
  }
}

HearingCtrlC::~HearingCtrlC() {
  if (changed_) SetConsoleCtrlHandler(nullptr, TRUE);
}

os::Result<Messenger> interrupt(const Jobs& jobs, const Interruption& how, int signal) {
  // Ctrl-Break gets through to those who are deaf to Ctrl-C, as a new group is.
  const bool useBreak = signal == kSigBreak || how.group != 0 || (ignoresCtrlC() && hasConsole());
  os::Command command{
      .file = how.keeperPath,
      .argv = {"procguard-keeper", "interrupt", useBreak ? "break" : "c",
               std::to_string(how.group)},
  };
  const auto ownJob = createJob();
  if (!ownJob) return ownJob.error();
  LaunchOptions options{.job = (*ownJob)->get(), .flags = DETACHED_PROCESS};
  std::vector<Handle> copies;
  for (const SharedHandle& job : jobs) {
    const Handle& copy = copies.emplace_back(duplicate(job->get(), true, JOB_OBJECT_QUERY));
    if (!copy) return lastError("DuplicateHandle");
    options.alsoInherit.push_back(copy.get());
    command.argv.push_back(std::to_string(reinterpret_cast<uintptr_t>(copy.get())));
  }
  const auto launched = launch(command, options);
  if (!launched) return launched.error();
  return Messenger{*ownJob, launched->process};
}

bool wasHeard(const Messenger& messenger) {
  DWORD code = 0;
  return GetExitCodeProcess(messenger.process->get(), &code) && code == 0;
}

}  // namespace procguard::win32
