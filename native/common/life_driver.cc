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
    : members_(members), sampleOutput_(std::move(sampleOutput)), life_(std::move(terms), now()) {
  look_.lastRead = now();
  attend(policy().deadlines.fedByHost);
  // Deadlines run from now.
  if (life_.watchesOutput()) wake_ = now();
}

void LifeDriver::noteRead() {
  look_.lastRead = now();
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
    if (sampleOutput_ && life_.watchesOutput() && look_.answers != Query::Recheck)
      sampleOutput_(look_);
    look_.countSeen = roster_.countSeen();
    const policy::Step step = life_.advance(now(), look_);
    look_.stops.clear();
    if (step.timedOut) update.timedOut = step.timedOut;
    if (life_.isSignalling()) members_.beginStop();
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
  members_.letGo();
  isOver_ = true;
  if (!std::exchange(hasReported_, true)) update.end = report({});
  return true;
}

// SIGCONT comes second, or a member might be suspended again before the signal is there.
void LifeDriver::send(const policy::Step& step) {
  if (!step.ask.empty()) members_.signalSome(toRows(step.ask), {life_.signal(), os::kContinue});
  if (step.asksAll) signalAll({life_.signal(), os::kContinue});
  signalEach(toRows(step.resume), {os::kContinue});
  if (step.hangsUp) signalEach(toRows(life_.terms().leaders), {os::kHangUp, os::kContinue});
  if (step.force == Force::Sweep) signalAll({os::kKill});
  const Rows killed = step.force == Force::None ? Rows() : members_.killSome();
  for (const os::ProcessRow& row : killed) roster_.enrol(row);
  look_.killedMore = !killed.empty();
}

void LifeDriver::signalAll(Signals signals) {
  signalEach(enrolWithStrays(members_.signalAll(signals)), signals);
}

void LifeDriver::answer(const policy::Step& step) {
  look_.answers = step.query;
  look_.members.clear();
  if (step.query == Query::Nothing) return;
  const policy::Time began = now();
  const bool isRecheck = step.query == Query::Recheck;
  auto rows = isRecheck ? toRows(step.recheck) : list();
  look_.isBlind = !rows;
  const os::FactQuery query{.politeSignal = life_.signal(),
                            .isGlance = step.query == Query::Glance,
                            .wantsPrinted = !sampleOutput_ && !life_.isSignalling()};
  const std::vector<os::ProcessRef>& leaders = life_.terms().leaders;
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
  if (!rows || !life_.isSignalling()) return rows;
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
  if (finishIfEmpty(update)) return;
  hasReported_ = true;
  os::StopReport& end = update.end.emplace(report(std::move(survivors)));
  if (end.survivors.empty() && end.unverified.empty()) {
    end.unverified = "some processes are still running, and could not be named";
  }
}

os::StopReport LifeDriver::report(std::vector<os::Member> survivors) const {
  std::vector<os::Member> stopped = roster_.seenExcept(survivors);
  return {.stopped = std::move(stopped),
          .survivors = std::move(survivors),
          .forced = life_.isForced(),
          .unverified = members_.blindSpot(),
          .cut = life_.cut()};
}

}  // namespace procguard
