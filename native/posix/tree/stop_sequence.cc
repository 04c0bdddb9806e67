#include "posix/tree/stop_sequence.h"

#include <csignal>

#include "os/process_handle.h"
#include "posix/kernel/process_queries.h"
#include "posix/sys/liveness.h"
#include "posix/tree/program.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kSweepInterval{250};
constexpr Milliseconds kSiegeInterval{1000};
// Everybody has had the polite signal when half of the grace period, and at most this, is left.
constexpr Milliseconds kLongestLastCall{2000};
constexpr int kLastMomentShare = 5;

// How long the killed have to disappear. The kernel needs longer for a larger tree.
constexpr Milliseconds kPatience{2000};
constexpr Milliseconds kPatiencePerMember{4};
constexpr Milliseconds kLongestPatience{30000};

// An interactive shell may catch a signal only to ignore it. Unlike a script, it follows resizes.
bool isInteractiveShell(const os::ProcessRef& process) {
  const auto row = readAgain(process);
  return row && isShell(*row) && handlesSignal(process.pid, SIGWINCH).value_or(false);
}

}  // namespace

void StopSequence::request(os::StopRequest request, Clock::time_point notBefore) {
  if (state_ > State::Graceful) return;
  if (request.signal == SIGKILL) request.gracePeriod = Milliseconds(0);
  const Clock::time_point due = Clock::now() + request.gracePeriod;
  const Clock::time_point lastCall = due - std::min(request.gracePeriod / 2, kLongestLastCall);
  if (state_ == State::Idle) {
    state_ = State::Requested;
    request_ = request;
    notBefore_ = notBefore;
    lastCall_ = lastCall;
    due_ = due;
  }
  due_ = std::min(due_, due);
  lastCall_ = std::min(lastCall_, lastCall);
  notBefore_ = std::min(notBefore_, lastCall_);
  if (request.gracePeriod.count() == 0) request_.signal = SIGKILL;
}

std::optional<os::StopReport> StopSequence::advance() {
  if (state_ == State::Over) return std::nullopt;
  const bool hasReported = state_ == State::Besieging;
  if (finishIfEmpty()) return hasReported ? std::nullopt : std::optional(report({}));
  if (state_ == State::Requested && isSignalling()) beginPolitely();
  if (state_ == State::Graceful) continuePolitely();
  if (state_ == State::Graceful && Clock::now() >= due_ && !order_) {
    state_ = State::Forcing;
    backoff_.reset();
  }
  if (state_ >= State::Forcing) force();
  if (state_ != State::Forcing || Clock::now() < patienceEnd()) return std::nullopt;

  std::vector<os::Member> survivors = toMembers(members_.list());
  if (finishIfEmpty()) return report({});
  state_ = State::Besieging;
  os::StopReport result = report(std::move(survivors));
  if (result.survivors.empty() && result.unverified.empty()) {
    result.unverified = "some processes are still running, and could not be named";
  }
  return result;
}

std::optional<Milliseconds> StopSequence::nextWake() {
  if (state_ == State::Idle || state_ == State::Over) return std::nullopt;
  if (state_ == State::Besieging) return backoff_.next(kSiegeInterval);
  const Clock::time_point next = state_ == State::Requested ? notBefore_
                                 : order_                   ? lastCall_
                                                            : due_;
  return std::min(timeUntil(next), backoff_.next(kLongestPoll));
}

void StopSequence::beginPolitely() {
  state_ = State::Graceful;
  backoff_.reset();
  if (request_.signal == SIGKILL || request_.signal == SIGHUP) terminalLeader_.reset();
  if (request_.signal == SIGKILL) return;
  const bool shellLeads = terminalLeader_ && isInteractiveShell(*terminalLeader_);
  // Asked before the signal, since a handler that serves only once is gone while its work goes on.
  hangUpWaits_ = terminalLeader_ && !shellLeads &&
                 handlesSignal(terminalLeader_->pid, request_.signal).value_or(false);
  // Other signals go to everybody together, as those of a terminal do.
  if (request_.signal == SIGTERM && request_.order == os::StopOrder::ParentsFirst &&
      order_.emplace(members_, terminated_, leaderExitedAt_).advance()) {
    return;
  }
  order_.reset();
  // Bash can lose a hang-up that comes while it deals with SIGINT, which would not end it anyway.
  if (request_.signal == SIGINT && shellLeads && interruptAllBut(terminalLeader_->pid)) return;
  // A stopped process runs no handler until it is continued.
  members_.signalAll({request_.signal, SIGCONT});
}

void StopSequence::continuePolitely() {
  if (order_ && Clock::now() >= lastCall_) {
    passedOver_ = order_->finish();
    order_.reset();
  }
  if (order_) order_->advance();
  // As late as can be, since for most of these it is the second, and cuts their shutdown short.
  if (!passedOver_.empty() && Clock::now() >= due_ - (due_ - lastCall_) / kLastMomentShare) {
    members_.signalSome(std::exchange(passedOver_, {}), {SIGTERM, SIGCONT});
  }
  // An interactive shell ends only at a hang-up, which would cut another program's shutdown short.
  if (!terminalLeader_ || (hangUpWaits_ && Clock::now() < lastCall_)) return;
  for (const int signal : {SIGHUP, SIGCONT}) {
    static_cast<void>(os::signalProcess(*terminalLeader_, signal));
  }
  terminalLeader_.reset();
}

bool StopSequence::interruptAllBut(os::Pid leftOut) {
  auto rows = members_.list();
  if (!rows) return false;
  std::erase_if(*rows, [&](const os::ProcessRow& row) { return row.pid == leftOut; });
  members_.signalSome(*rows, {SIGINT, SIGCONT});
  return true;
}

void StopSequence::force() {
  if (Clock::now() >= due_) {
    members_.signalAll({SIGKILL});
    // Only now, since the time that sending took was not theirs to disappear in.
    if (!forcedAt_) forcedAt_ = Clock::now();
    due_ = Clock::now() + (state_ == State::Forcing ? kSweepInterval : kSiegeInterval);
  }
  if (!members_.killSome().empty()) backoff_.reset();
}

bool StopSequence::finishIfEmpty() {
  if (!members_.isEmpty()) return false;
  members_.letGo();
  state_ = State::Over;
  return true;
}

Clock::time_point StopSequence::patienceEnd() const {
  const auto members = static_cast<int64_t>(members_.countSeen());
  return forcedAt_.value_or(due_) +
         std::min<Milliseconds>(kPatience + kPatiencePerMember * members, kLongestPatience);
}

os::StopReport StopSequence::report(std::vector<os::Member> survivors) {
  std::vector<os::Member> stopped = members_.seenExcept(survivors);
  return {.stopped = std::move(stopped),
          .survivors = std::move(survivors),
          .forced = forcedAt_.has_value(),
          .unverified = members_.blindSpot()};
}

}  // namespace procguard::posix
