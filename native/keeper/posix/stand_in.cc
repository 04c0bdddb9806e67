#include "keeper/posix/stand_in.h"

#include <sys/resource.h>

#include "common/wrap_report.h"
#include "keeper/posix/wrapper_messages.h"
#include "os/process_handle.h"
#include "os/process_table.h"
#include "posix/kernel/process_queries.h"
#include "posix/kernel/signal_quirks.h"

namespace procguard::keeper {
namespace {

constexpr os::Milliseconds kParentPollInterval{100};

enum Sender : uint8_t { kNobody, kTerminal, kProcess };
std::array<volatile sig_atomic_t, NSIG> senderOf{};

void noteSignal(int signal, siginfo_t* info, void*) {
  // We raise SIGPIPE on ourselves by writing to a closed stderr.
  if (signal == SIGPIPE && info->si_pid == getpid()) return;
  if (senderOf[signal] == kProcess) return;
  senderOf[signal] = posix::wasSentByProcess(signal, *info) ? kProcess : kTerminal;
}

int mirror(const os::ExitStatus& status) {
  if (!status.signal) return static_cast<int>(status.code.value_or(kOwnFailure));
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(*status.signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, *status.signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  kill(getpid(), *status.signal);
  return 128 + *status.signal;
}

}  // namespace

void catchSignals(Sleeper& sleeper) {
  sleeper.wakeOn(SIGCHLD);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction inherited {};
    if (sigaction(signal, nullptr, &inherited) != 0 || signal == SIGCHLD) continue;
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
      // We stop along with our job, which is how its shell learns of it.
      sleeper.allow(signal);
    } else if (inherited.sa_handler != SIG_IGN) {
      sleeper.wakeOn(signal, noteSignal);
    }
  }
}

StandIn::StandIn(posix::KeeperLink& keeper, const WrapArguments& given, posix::Placement placement,
                 int notes)
    : keeper_(keeper), given_(given), placement_(placement), notes_(notes) {
  if (!given.run.parent) return;
  // If this is already a later owner of the pid, watchParent() sees that we were adopted.
  const auto parent = os::readProcess(*given.run.parent, os::Detail::Marker);
  if (!parent) return;
  if (auto descriptor = posix::openExitDescriptor(parent->ref()))
    parentExit_ = std::move(*descriptor);
}

int StandIn::run(const Sleeper& sleeper) {
  for (;;) {
    forwardSignals();
    watchParent();
    while (const auto update = keeper_.nextUpdate()) accept(*update);
    if (keeper_.socket.isClosed()) {
      // Left unreaped, it would be the zombie of a host that is PID 1.
      keeper_.finish();
      if (!ended_) rescue(sleeper);
      break;
    }
    if (keeperStays_) break;
    const bool polls = given_.run.parent && !parentExit_ && !stopping_;
    sleeper.sleep(&keeper_.socket, {parentExit_.get()},
                  polls ? std::optional(kParentPollInterval) : std::nullopt);
    keeper_.socket.flush();
    // A stopped keeper sees neither the command nor the host end. SIGCHLD tells us when it stops.
    keeper_.wake();
  }
  if (timedOut_) return kDeadlinePassed;
  if (wasCut_ && !wasAskedToEnd_ && exit_ && exit_->code == 0) return kOwnFailure;
  // A command that could not be killed has no status.
  return exit_ ? mirror(*exit_) : kOwnFailure;
}

void StandIn::forwardSignals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    const int sender = senderOf[signal];
    senderOf[signal] = kNobody;
    // In our group, the command gets the terminal's signals by itself.
    if (sender == kNobody || (sender == kTerminal && placement_ == posix::Placement::CallersGroup))
      continue;
    if (signal == SIGTERM && given_.run.stopOnTerm) {
      stop();
      continue;
    }
    forwarded_[signal] = true;
    keeper_.tell(posix::protocol::Signal{signal, true});
    if (sender == kTerminal && given_.run.ownSession) signalRestOfGroup(signal);
  }
}

// As the terminal would have: a shell does nothing about Ctrl-C until its command has died of it.
void StandIn::signalRestOfGroup(int signal) {
  const os::Pid leader = keeper_.leads.leader.pid;
  const auto answer = keeper_.ask(posix::protocol::Question::Topic::Members);
  if (!answer) return;
  for (const os::ProcessRow& member : answer->members) {
    if (member.pgid == leader && member.pid != leader)
      static_cast<void>(os::signalProcess(member.ref(), signal));
  }
}

void StandIn::watchParent() {
  if (!given_.run.parent || *given_.run.parent == getppid()) return;
  parentExit_.reset();
  stop();
}

void StandIn::stop() {
  if (std::exchange(stopping_, true)) return;
  keeper_.tell(given_.policy.stop);
}

void StandIn::accept(const os::TreeUpdate& update) {
  if (update.timedOut) {
    timedOut_ = true;
    if (given_.reporting == Reporting::All) say(notes_, describeTimeout(given_));
  }
  stopping_ = stopping_ || update.timedOut || update.leaderWasStopped;
  if (update.exit) exit_ = update.exit;
  if (update.end) {
    ended_ = true;
    wasCut_ = update.end->cut.has_value();
    // The keeper of PID 1 waits for what was spared or released, to reap it.
    keeperStays_ =
        !update.end->survivors.empty() || !update.end->unverified.empty() || getpid() == 1;
    for (const std::string& line : describeEnd(*update.end, given_, !stopping_)) say(notes_, line);
    return;
  }
  if (update.exit && !ended_ && !stopping_) onCommandExit(*update.exit);
  if (update.settled && !stopping_) {
    wasCut_ = update.settled->cut.has_value();
    for (const std::string& line : describeEnd(*update.settled, given_, true)) say(notes_, line);
    leaveKeeperToHost();
  }
}

void StandIn::onCommandExit(const os::ExitStatus& status) {
  const int signal = status.signal.value_or(0);
  // A command that ends because we were killed did not exit by itself, and leaves nothing.
  wasAskedToEnd_ = forwarded_[SIGTERM] || forwarded_[SIGHUP] ||
                   (signal > 0 && signal < NSIG && forwarded_[signal]);
  if (wasAskedToEnd_) {
    stop();
  } else if (given_.policy.leftovers == os::Leftovers::Keep) {
    leaveKeeperToHost();
  }
}

void StandIn::leaveKeeperToHost() {
  keeper_.tell(posix::protocol::Detach{});
  keeperStays_ = true;
}

// The keeper was killed. We end what can still be found.
void StandIn::rescue(const Sleeper& sleeper) {
  stopping_ = true;
  posix::Rescue rescue(keeper_.leads, std::move(keeper_.backstop));
  os::TreeUpdate update;
  while (!(update = rescue.advance()).end) sleeper.sleep(nullptr, {}, rescue.nextWake());
  if (exit_) update.exit.reset();
  accept(update);
}

}  // namespace procguard::keeper
