#include "darwin/token_signal.h"

#include <dlfcn.h>
#include <mach/message.h>

#include "os/features.h"

namespace procguard::darwin {
namespace {

using SignalCall = int (*)(audit_token_t*, int);

SignalCall signalCall() {
  static const auto call =
      os::isDisabled("audit-token")
          ? nullptr
          : reinterpret_cast<SignalCall>(dlsym(RTLD_DEFAULT, "proc_signal_with_audittoken"));
  return call;
}

}  // namespace

bool hasTokenSignals() {
  return signalCall() != nullptr;
}

int signalByToken(os::Pid pid, int32_t pidVersion, int signal) {
  // The kernel finds the target by these two words alone.
  audit_token_t token{};
  token.val[5] = static_cast<unsigned>(pid);
  token.val[7] = static_cast<unsigned>(pidVersion);
  return signalCall()(&token, signal);
}

}  // namespace procguard::darwin
