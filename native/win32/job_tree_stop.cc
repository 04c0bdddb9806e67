// The jobs as a source of members, and Windows' way of asking politely: a console event.
#include <algorithm>

#include "common/background.h"
#include "win32/events.h"
#include "win32/job_tree.h"
#include "win32/paths.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

constexpr os::Milliseconds kShellPollInterval{100};
// A hang-up ends even a program that is tidying up after Ctrl-C, so that gets a head start.
constexpr os::Milliseconds kLatestHangUp{1000};

}  // namespace

// While the leader is on its way out, its wait brings us back.
bool JobTree::isEmpty() {
  if (leader_) return false;
  const auto rest = members_.unspared();
  awaited_ = rest && !rest->empty() ? rest->front().handle : nullptr;
  return rest && rest->empty();
}

os::Result<Rows> JobTree::list() {
  const auto rest = members_.unspared();
  if (!rest) return rest.error();
  Rows rows;
  for (const PinnedProcess& member : *rest) {
    // One that is still being created has no name yet, and may turn out to be conhost.exe.
    if (member.name.empty()) continue;
    rows.push_back({.pid = member.process.pid, .name = member.name, .start = member.process.start});
  }
  return rows;
}

Rows JobTree::signalAll(Signals signals) {
  auto rows = list();
  const int signal = *signals.begin();
  if (isRequestToEnd(signal) && streams_->hasTerminal()) {
    const auto headStart =
        std::min(gracePeriod_.value_or(policy::kDefaultGrace) / 2, kLatestHangUp);
    pending_.hangUp = os::after(headStart, [streams = streams_] { streams->hangUp(); });
  }
  ask(signal);
  return rows ? std::move(*rows) : Rows();
}

Rows JobTree::killSome() {
  members_.terminateUnspared();
  return {};
}

Staying JobTree::staying() const {
  const auto name = [](const PinnedProcesses& members) {
    std::vector<os::Member> named;
    for (const PinnedProcess& member : members) named.push_back({member.process, member.name});
    return named;
  };
  return {name(members_.sparing().spared()), name(members_.sparing().kept())};
}

std::string JobTree::blindSpot() const {
  if (!unverified_.empty() || !members_.mayHaveLeaked()) return unverified_;
  return "a Microsoft Store program ran, whose children start outside the job";
}

void JobTree::ask(int signal) {
  if (!isRequestToEnd(signal)) return terminateWith(signal);
  askedWith_ = signal;
  // Posted first, because a pool with no threads would run it here, under the lock.
  post([self = shared_from_this(), signal] {
    runInBackground([self, signal] { self->sendMessenger(signal); });
  });
}

void JobTree::sendMessenger(int signal) {
  std::unique_lock lock(mutex_);
  if (isPastAsking()) return;
  const Jobs jobs = members_.jobs();
  const PinnedProcesses staying = members_.staying();
  lock.unlock();
  const auto messenger = interrupt(jobs, staying, interruption_, signal);
  lock.lock();
  if (isPastAsking()) return;
  messenger_ = messenger ? *messenger : Messenger{};
  if (messenger) {
    pending_.messenger = onSignaled(messenger->process, later(&JobTree::endIfUnheard));
  } else {
    post(later(&JobTree::endIfUnheard));
  }
}

// A grace period is of no use to a tree that could not be asked.
void JobTree::endIfUnheard() {
  if (isPastAsking()) return;
  if (messenger_.process && !isSignaled(messenger_.process->get())) return;
  if (!messenger_.process || !wasHeard(messenger_)) terminateWith(askedWith_.value_or(os::kKill));
  pending_.messenger = nullptr;
  messenger_ = {};
  endIdleShells();
}

// Once its command has ended, an interrupted cmd.exe asks "Terminate batch job?" and waits, as does
// whoever started it. So one that has no child at two looks in a row is ended.
void JobTree::endIdleShells() {
  if (!driver_.isStopping() || isPastAsking()) return;
  const auto live = members_.unspared();
  if (!live) return;
  const auto idleBefore = std::exchange(idleShells_, {});
  bool hasShell = false;
  for (const PinnedProcess& shell : *live) {
    if (!isSystemProgram(shell.image, L"cmd.exe")) continue;
    hasShell = true;
    const auto isItsChild = [&](const PinnedProcess& other) { return other.isChildOf(shell); };
    if (std::ranges::any_of(*live, isItsChild)) continue;
    idleShells_.insert(shell.key());
    if (!idleBefore.contains(shell.key())) continue;
    // With the code that it would have left by itself.
    if (const auto process = openProcess(shell.process, PROCESS_TERMINATE)) {
      TerminateProcess(process->get(), CONTROL_C_EXIT);
    }
  }
  if (hasShell) pending_.shells = os::after(kShellPollInterval, later(&JobTree::endIdleShells));
}

void JobTree::terminateWith(int signal) {
  if (!terminatedWith_ && leaderRuns()) terminatedWith_ = signal;
  // A signal that is no stop goes to everybody.
  if (!driver_.isStopping()) return terminate(members_.jobs());
  if (!std::exchange(isTerminating_, true)) driver_.hasten();
}

}  // namespace procguard::win32
