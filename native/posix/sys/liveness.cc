#include "posix/sys/liveness.h"

#include <sys/wait.h>

#include "posix/sys/descriptor.h"

namespace procguard::posix {

std::optional<os::ExitStatus> peekExit(os::Pid child) {
  siginfo_t info{};
  if (waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return os::ExitStatus{};
  }
  if (info.si_pid == 0) return std::nullopt;
  // macOS hands on more of the code than the eight bits that wait() shows.
  if (info.si_code == CLD_EXITED) return os::ExitStatus{.code = info.si_status & 0xff};
  if (info.si_code != CLD_KILLED && info.si_code != CLD_DUMPED) return std::nullopt;
  return os::ExitStatus{.signal = info.si_status};
}

void reap(os::Pid child) {
  retryInterrupted([&] { return waitpid(child, nullptr, 0); });
}

os::ExitStatus toExitStatus(int waitStatus) {
  if (WIFSIGNALED(waitStatus)) return {.signal = WTERMSIG(waitStatus)};
  return {.code = WEXITSTATUS(waitStatus)};
}

}  // namespace procguard::posix
