#include "common/life_driver.h"

#include <utility>

namespace procguard {
namespace {

using policy::Query;
using Force = policy::Step::Force;

policy::Time now() {
  return std::chrono::steady_clock::now();
}

Rows toRows(const std::vector<os::ProcessRef>& processes) {
  Rows rows;
  rows.reserve(processes.size());
  for (const os::ProcessRef& each : processes)
    rows.push_back({.pid = each.pid, .start = each.start});
  return rows;
}

}  // namespace

LifeDriver::LifeDriver(Members& members, policy::Terms terms, SampleOutput sampleOutput)
    : members_(members),
      sampleOutput_(std::move(sampleOutput)),
      life_(std::in_place, std::move(terms), now()) {
  look_.lastRead = now();
  attend(policy().deadlines.fedByHost);
  // Deadlines run from now.
  if (life_->watchesOutput()) wake_ = now();
}

void LifeDriver::stop(const os::StopRequest& request) {
  if (request.keepsNohup) {
    if (!isStopping()) keep({.daemons = keeping_.daemons, .nohup = true});
  } else if (keepsSomeFromStop()) {
    beginNextLife();
  } else if (keeping_.any()) {
    keep({});
  }
  look_.stops.push_back(request);
}

void LifeDriver::setTimeout(os::Milliseconds timeout) {
  if (isFirstLife_) look_.newTimeout = timeout;
}

bool LifeDriver::keepsSomeFromStop() {
  // Verdicts are as of the last listing.
  return keeping_.any() && isStopping() && members_.list() && !members_.staying().kept.empty();
}

void LifeDriver::beginNextLife() {
  hadStoppedLeader_ = hasStoppedLeader();
  wasForced_ = wasForced_ || life_->isForced();
  if (!earlierCut_) earlierCut_ = life_->cut();
  policy::Terms terms = life_->terms();
  terms.policy.leftovers = os::Leftovers::Keep;
  terms.policy.deadlines = {};
  life_.emplace(std::move(terms), now());
  isFirstLife_ = false;
  look_.stops.clear();
  look_.newTimeout.reset();
  keep({});
}

void LifeDriver::noteLeaderExit(const os::ExitStatus& status) {
  look_.leaderHasExited = true;
  const bool hasSucceeded = status.code == 0 && !isStopping();
  if (hasSucceeded && policy().leftovers == os::Leftovers::KeepDaemons) keep({.daemons = true});
}

void LifeDriver::keep(policy::Keeping keeping) {
  members_.keep(keeping_ = keeping);
}

void LifeDriver::noteRead(policy::Time at) {
  look_.lastRead = std::max(look_.lastRead, at);
  look_.lastOutput = look_.lastRead + policy::kOutputNoticeInterval;
}

void LifeDriver::attend(bool owesInput) {
  look_.lastAttended = owesInput ? std::optional(now()) : std::nullopt;
}

void LifeDriver::advance(os::TreeUpdate& update) {
  // A tree that has ended in time did not time out, however late that is seen.
  if (isOver_ || ((look_.leaderHasExited || isStopping()) && finishIfEmpty(update))) return;
  look_.answers = Query::Nothing;
  do {
    const bool outputMatters = life_->watchesOutput() || look_.newTimeout;
    const bool isAssumedBlocked = std::exchange(isAssumedBlocked_, false);
    if (sampleOutput_ && outputMatters && look_.answers != Query::Recheck) {
      sampleOutput_(look_);
      look_.isBlocked = look_.isBlocked || isAssumedBlocked;
    }
    look_.countSeen = roster_.countSeen();
    look_.isSettling = members_.isSettling();
    const policy::Step step = life_->advance(now(), look_);
    look_.stops.clear();
    look_.newTimeout.reset();
    if (step.timedOut) update.timedOut = step.timedOut;
    if (step.timedOut && keeping_.any()) keep({});
    if (life_->isSignalling()) members_.beginStop();
    send(step);
    if (step.givesUp) giveUp(update);
    wake_ = step.wake;
    answer(step);
  } while (look_.answers != Query::Nothing);
}

std::optional<os::Milliseconds> LifeDriver::nextWake() const {
  if (isOver_ || wake_ == policy::Time::max()) return std::nullopt;
  // Rounded up, so that a sleep of this length never ends early.
  return std::max(std::chrono::ceil<os::Milliseconds>(wake_ - now()), os::Milliseconds(0));
}

bool LifeDriver::finishIfEmpty(os::TreeUpdate& update) {
  if (!members_.isEmpty() || !roster_.missingFrom({}).empty()) return false;
  isOver_ = members_.staying().kept.empty();
  if (isOver_) members_.letGo();
  if (!hasReported_) conclude(report({}), update);
  return isOver_;
}

void LifeDriver::conclude(os::StopReport report, os::TreeUpdate& update) {
  if (report.kept.empty()) {
    hasReported_ = true;
    update.end = std::move(report);
    if (keeping_.any()) keep({});
    return;
  }
  update.settled = std::move(report);
  asked_ = Roster();
  beginNextLife();
}

void LifeDriver::send(const policy::Step& step) {
  if (!step.ask.empty()) ask(toRows(step.ask));
  if (step.asksAll) askAll();
  signalEach(toRows(step.resume), {os::kContinue});
  signalEach(toRows(step.hangUp), {os::kHangUp, os::kContinue});
  if (step.force == Force::Sweep) signalAll({os::kKill});
  const Rows killed = step.force == Force::None ? Rows() : members_.killSome();
  for (const os::ProcessRow& row : killed) roster_.enrol(row);
  look_.killedMore = !killed.empty();
}

// SIGCONT comes second, or a member might be suspended again before the signal is there.
void LifeDriver::ask(Rows rows) {
  if (askedWith_ == life_->signal())
    std::erase_if(rows, [this](const auto& row) { return asked_.contains(row.ref()); });
  members_.signalSome(rows, {life_->signal(), os::kContinue});
  noteAsked(rows);
}

void LifeDriver::askAll() {
  const bool someHaveHadIt = askedWith_ == life_->signal() && asked_.countSeen() > 0;
  if (auto rows = someHaveHadIt ? list() : Rows(); rows && !rows->empty()) {
    ask(std::move(*rows));
  } else {
    noteAsked(signalAll({life_->signal(), os::kContinue}));
  }
}

void LifeDriver::noteAsked(const Rows& rows) {
  if (!keeping_.any()) return;
  askedWith_ = life_->signal();
  for (const os::ProcessRow& row : rows) asked_.enrol(row);
}

Rows LifeDriver::signalAll(Signals signals) {
  Rows addressed = members_.signalAll(signals);
  for (os::ProcessRow& stray : enrolWithStrays(addressed)) {
    signalEach({stray}, signals);
    addressed.push_back(std::move(stray));
  }
  return addressed;
}

void LifeDriver::answer(const policy::Step& step) {
  look_.answers = step.query;
  look_.members.clear();
  if (step.query == Query::Nothing) return;
  const policy::Time began = now();
  const bool isRecheck = step.query == Query::Recheck;
  auto rows = isRecheck ? toRows(step.recheck) : list();
  look_.isBlind = !rows;
  const os::FactQuery query{.politeSignal = life_->signal(),
                            .isGlance = step.query == Query::Glance,
                            .wantsPrinted = !sampleOutput_ && !life_->isSignalling()};
  const std::vector<os::ProcessRef>& leaders = life_->terms().leaders;
  for (os::ProcessRow& row : rows ? parentsFirst(std::move(*rows)) : Rows()) {
    // It can be neither judged nor aimed at. Only a signal to the whole tree reaches it.
    if (isHidden(row.ref())) continue;
    policy::Seen seen{.process = row.ref(),
                      .ppid = row.ppid,
                      .name = std::move(row.name),
                      .isSuspended = row.state == os::ProcessState::Stopped,
                      .facts = os::readFacts(row.ref(), query)};
    if (!seen.facts.isDying &&
        (isRecheck || (!leaders.empty() && row.pid == leaders.front().pid))) {
      // After the facts, so that an exec which explains them shows in the name.
      const auto identity = readAgain(seen.process, os::Detail::Identity);
      if (identity) seen.name = identity->name;
      seen.executable = executableName(identity);
    }
    look_.members.push_back(std::move(seen));
  }
  look_.took = now() - began;
}

// Until signals are sent, a member may yet turn out to be spared, so none is remembered.
os::Result<Rows> LifeDriver::list() {
  auto rows = members_.list();
  if (!rows || !life_->isSignalling()) return rows;
  for (os::ProcessRow& stray : enrolWithStrays(*rows)) rows->push_back(std::move(stray));
  return rows;
}

// Returns the strays.
Rows LifeDriver::enrolWithStrays(const Rows& listed) {
  Rows strays = members_.straysOf(roster_, listed);
  for (const os::ProcessRow& row : listed) roster_.enrol(row);
  for (const os::ProcessRow& row : strays) roster_.enrol(row);
  return strays;
}

void LifeDriver::giveUp(os::TreeUpdate& update) {
  std::vector<os::Member> survivors = toMembers(list());
  // If only the kept were left, their Life has just begun, and has nobody to give up on.
  if (finishIfEmpty(update) || !life_->isForced()) return;
  os::StopReport last = report(std::move(survivors));
  if (last.survivors.empty() && last.unverified.empty()) {
    last.unverified = "some processes are still running, and could not be named";
  }
  conclude(std::move(last), update);
}

os::StopReport LifeDriver::report(std::vector<os::Member> survivors) const {
  std::vector<os::Member> stopped = roster_.seenExcept(survivors);
  auto [spared, kept] = members_.staying();
  return {.stopped = std::move(stopped),
          .survivors = std::move(survivors),
          .spared = std::move(spared),
          .kept = std::move(kept),
          .forced = wasForced_ || life_->isForced(),
          .unverified = members_.blindSpot(),
          .cut = earlierCut_ ? earlierCut_ : life_->cut()};
}

}  // namespace procguard
