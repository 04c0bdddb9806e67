#include "os/process_handle.h"

#include "win32/errors.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::os {
namespace {

class KernelHandle final : public ProcessHandle {
 public:
  explicit KernelHandle(win32::Handle process) : process_(std::move(process)) {}

  Result<ProcessRow> read(Detail detail) const override {
    return win32::describe(process_.get(), detail);
  }

  Status signal(int signal) const override {
    const Error gone{kNoSuchProcess, "TerminateProcess"};
    if (win32::isSignaled(process_.get())) return gone;
    if (signal == 0) return Done{};
    if (!win32::isFatal(signal)) return Error{win32::kNotImplemented, gone.call};
    if (TerminateProcess(process_.get(), win32::kTerminatedCode)) return Done{};
    const Error error = win32::lastError(gone.call);
    // Access is also denied to a process that has begun to exit.
    DWORD code = STILL_ACTIVE;
    GetExitCodeProcess(process_.get(), &code);
    return code != STILL_ACTIVE || win32::isSignaled(process_.get()) ? gone : error;
  }

  Status signalGroup(int) const override { return Error{win32::kNotImplemented, "signalGroup"}; }

 private:
  win32::Handle process_;
};

}  // namespace

Result<std::unique_ptr<ProcessHandle>> ProcessHandle::open(Pid pid) {
  if (pid < 1) return Error{win32::kInvalid, "OpenProcess"};
  auto process = win32::openProcess(pid, PROCESS_TERMINATE);
  // What may not be terminated can often still be verified.
  if (!process && process.error().code == win32::kNotPermitted) process = win32::openProcess(pid);
  if (!process) return process.error();
  return std::unique_ptr<ProcessHandle>(std::make_unique<KernelHandle>(std::move(*process)));
}

}  // namespace procguard::os
