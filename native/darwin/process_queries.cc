#include "posix/kernel/process_queries.h"

#include <algorithm>

#include "darwin/kqueue.h"
#include "darwin/libproc_calls.h"

namespace procguard::posix {

os::Result<std::vector<os::Pid>> listOwnChildren() {
  auto children = darwin::listPids(PROC_PPID_ONLY, getpid());
  if (children) std::reverse(children->begin(), children->end());
  return children;
}

os::Result<Descriptor> openExitDescriptor(const os::ProcessRef& process) {
  auto queue = darwin::openQueue();
  if (!queue) return queue;
  const os::Status attached =
      darwin::apply(*queue, {.subject = process.pid, .filter = EVFILT_PROC, .notes = NOTE_EXIT});
  // Attaching goes by pid, so whom it reached is known only afterwards.
  const auto holder = darwin::readHolder(process);
  if (!holder) return holder.error();
  if (attached) return queue;
  if (!holder->exited) return attached.error();
  // A process that has exited cannot be attached to, so its event is made up.
  os::Status fired = darwin::apply(*queue, {.filter = EVFILT_USER});
  if (fired) {
    fired = darwin::apply(*queue, {.filter = EVFILT_USER, .action = 0, .notes = NOTE_TRIGGER});
  }
  if (!fired) return fired.error();
  return queue;
}

os::Result<Descriptor> openGroupDescriptor(const os::ProcessRef&) {
  return os::Error{-ENOSYS, "killpg"};
}

namespace signal_safe {

int signalGroupDescriptor(int, int) {
  return ENOSYS;
}

bool stillHoldsPid(const os::ProcessRef& process) {
  return static_cast<bool>(darwin::readHolder(process));
}

bool isRunning(os::Pid pid) {
  const auto task = darwin::readInfo<proc_taskinfo>(pid, PROC_PIDTASKINFO);
  return task && task->pti_numrunning > 0;
}

size_t readChildren(os::Pid parent, os::Pid* children, size_t capacity) {
  const int bytes = proc_listpids(PROC_PPID_ONLY, static_cast<uint32_t>(parent), children,
                                  static_cast<int>(capacity * sizeof(os::Pid)));
  return bytes > 0 ? static_cast<size_t>(bytes) / sizeof(os::Pid) : 0;
}

}  // namespace signal_safe

}  // namespace procguard::posix
