// A pipe whose ends both ask for SIGKILL in place of SIGIO: the one that closes first fires the
// other.
#include "posix/kernel/backstop.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <csignal>

#include "linux/probe.h"
#include "linux/shelf.h"
#include "os/features.h"
#include "posix/sys/blocked_signals.h"

namespace procguard::posix {
namespace {

// Numbers are given out from the lowest. With so few in use, the shelf is not worth its thread.
constexpr int kFewDescriptors = 64;

// The owner comes last: gVisor signals at once for an end that is writable when it is first
// watched.
void askForSignal(const Descriptor& end, int signal, f_owner_ex owner) {
  if (end && fcntl(end.get(), F_SETFL, O_ASYNC) == 0 && fcntl(end.get(), F_SETSIG, signal) == 0) {
    fcntl(end.get(), F_SETOWN_EX, &owner);
  }
}

// Sandboxed kernels accept the calls and may still send nothing.
bool signalsOnClose(DescriptorPair ends) {
  const BlockedSignals blocked;
  askForSignal(ends.first, SIGURG, {F_OWNER_TID, static_cast<pid_t>(syscall(SYS_gettid))});
  ends.second.reset();
  sigset_t urgent;
  sigemptyset(&urgent);
  sigaddset(&urgent, SIGURG);
  const timespec noWait{};
  return sigtimedwait(&urgent, nullptr, &noWait) == SIGURG;
}

}  // namespace

os::Result<Backstop> Backstop::make() {
  if (os::isDisabled("backstop")) return Backstop();
  auto ends = makePipe();
  if (!ends) return ends.error();
  // Nothing is ever written, and a pipe's room counts against the user's quota.
  fcntl(ends->first.get(), F_SETPIPE_SZ, 1);
  return Backstop(std::move(*ends));
}

bool Backstop::works() {
  static Probe probe;
  auto backstop = make();
  return backstop && backstop->ends_.first &&
         probe.ask([&] { return signalsOnClose(std::move(backstop->ends_)); });
}

void Backstop::aimAt(os::Pid leader, bool wholeGroup) const {
  const f_owner_ex owner{wholeGroup ? F_OWNER_PGRP : F_OWNER_PID, leader};
  askForSignal(ends_.first, SIGKILL, owner);
  askForSignal(ends_.second, SIGKILL, owner);
}

void Backstop::shelve() {
  if (ends_.second.get() < kFewDescriptors) return;
  shelved_ = ShelvedPair::copyOf(ends_);
  if (shelved_) ends_ = DescriptorPair();
}

void Backstop::disarm() {
  if (shelved_) shelved_->clearFlagsAtClose();
  for (const Descriptor* end : {&ends_.first, &ends_.second}) {
    if (*end) fcntl(end->get(), F_SETFL, 0);
  }
  *this = Backstop();
}

}  // namespace procguard::posix
