#include "policy/census.h"

#include <utility>

namespace procguard::policy {
namespace {

constexpr Duration kSurveyStride = Duration(kQuiet) / kLooksPerSilence;

std::pair<os::Pid, uint64_t> keyOf(const os::ProcessRef& process) {
  return {process.pid, process.start.startTime};
}

bool namesShell(std::string_view name) {
  return std::ranges::find(kShells, name) != kShells.end();
}

// One glimpse of disk wait is no proof. After fast writes, it is the sync that follows them.
void judgeSaving(Time now, Member& member) {
  const bool isStoring = member.storagePace.exceeds(now, member.facts.storedBytes, kSavingBytes);
  if (isStoring || (member.savedAt && member.facts.waitsForDisk)) member.savedAt = now;
  member.isSaving = member.isLive() && member.savedAt && now < *member.savedAt + kQuiet;
}

// Returns whether its input has just ended.
bool judgeWork(Time now, Member& member) {
  const os::ProcessFacts& facts = member.facts;
  const bool hadEnded = member.hasEndedInput();
  const auto before = std::exchange(member.surveyed, facts);
  const bool hasPrinted =
      facts.waitsToPrint || (before && facts.printedBytes > before->printedBytes);
  const bool hasRead = member.isFilter && before && before->input && facts.input &&
                       facts.input->unread < before->input->unread;
  const bool hasComputed = member.cpuPace.exceeds(now, static_cast<uint64_t>(facts.cpu.count()),
                                                  std::chrono::nanoseconds(kWorkingCpu).count());
  member.isWorking = facts.isRunnable || facts.waitsForDisk || hasComputed || hasPrinted || hasRead;
  return !hadEnded && member.hasEndedInput();
}

}  // namespace

bool Pace::exceeds(Time now, uint64_t count, uint64_t perSecond) {
  const std::chrono::duration<double> window =
      std::max<Duration>(now - since_.value_or(now), kQuiet);
  const bool isOver =
      since_ && count > base_ &&
      static_cast<double>(count - base_) > static_cast<double>(perSecond) * window.count();
  if (isOver || !since_ || now >= *since_ + kQuiet) {
    since_ = now;
    base_ = count;
  }
  return isOver;
}

bool Member::isShell() const {
  return namesShell(name) || namesShell(executable);
}

Census::Census(const Terms& terms) : leadersInputs_{terms.leadersInput} {
  for (const os::ProcessRef& leader : terms.leaders) leaders_.insert(keyOf(leader));
}

void Census::update(Time now, const Look& look) {
  for (Member& member : members_) member.isFresh = false;
  if (look.isListing() && !look.isBlind) relist(now, look.members);
  for (const Seen& seen : look.members) {
    Member* member = find(seen.process);
    if (member == nullptr) continue;
    takeFacts(*member, seen);
    if (look.answers != Query::Glance) judgeSaving(now, *member);
  }
  if (look.answers == Query::Survey) survey(now, look);
}

const Member* Census::leader() const {
  const auto found = std::ranges::find_if(members_, &Member::isLeader);
  return found != members_.end() && found->isLive() ? &*found : nullptr;
}

bool Census::isQuiet() const {
  const bool awaitsFilter = std::ranges::any_of(
      members_, [](const Member& member) { return member.isLive() && member.hasEndedInput(); });
  return silence_ && silence_->hasLasted(awaitsFilter ? kFilterQuiet : kQuiet);
}

bool Census::isActive() const {
  if (lastSurvey_ == firstSurvey_) return std::ranges::any_of(members_, &Member::isWorking);
  return activeAt_ > firstSurvey_ + kOutputNoticeInterval && lastSurvey_ < activeAt_ + kQuiet;
}

void Census::relist(Time now, const std::vector<Seen>& listed) {
  std::vector<Member> members;
  members.reserve(listed.size());
  std::unordered_map<os::Pid, size_t> placeOf;
  for (const Seen& seen : listed) {
    const Key key = keyOf(seen.process);
    Member* known = find(seen.process);
    Member& member =
        members.emplace_back(known != nullptr ? std::exchange(*known, {}) : Member{seen});
    if (known == nullptr) {
      member.firstSeen = now;
      member.isLeader = leaders_.contains(key);
      if (askedAndUnlisted_.contains(key)) member.askedAt = now;
    }
    if (member.isLeader && seen.facts.input) leadersInputs_.insert(seen.facts.input->id);
    // Only an earlier row can be a parent, so rows that form a cycle make none here.
    const auto parent = placeOf.find(seen.ppid);
    member.parent = parent != placeOf.end() ? std::optional(parent->second) : std::nullopt;
    placeOf[seen.process.pid] = members.size() - 1;
  }
  for (const Member& unlisted : members_) {
    if (unlisted.askedAt) askedAndUnlisted_.insert(keyOf(unlisted.process));
  }
  members_ = std::move(members);
  placeOf_ = std::move(placeOf);
}

Member* Census::find(const os::ProcessRef& process) {
  const auto place = placeOf_.find(process.pid);
  if (place == placeOf_.end()) return nullptr;
  Member& member = members_[place->second];
  return os::sameStart(member.process.start, process.start) ? &member : nullptr;
}

void Census::takeFacts(Member& member, const Seen& seen) {
  const os::ProcessFacts& facts = member.facts = seen.facts;
  member.isFresh = true;
  member.isSuspended = seen.isSuspended;
  member.isFilter = facts.input && !leadersInputs_.contains(facts.input->id);
  if (!seen.name.empty()) member.name = seen.name;
  if (!seen.executable.empty()) member.executable = seen.executable;
  // One that has not run since its fork still has its parent's handler, and may be about to drop
  // it.
  if (facts.handles && (!facts.isRunnable || facts.cpu >= kSettledCpu))
    member.handledAs = member.name;
}

void Census::survey(Time now, const Look& look) {
  if (!silence_) {
    silence_.emplace(kSurveyStride, now);
    firstSurvey_ = now;
  }
  activeAt_ = std::max(activeAt_, look.isBlocked ? now : look.lastOutput);
  for (Member& member : members_) {
    if (!member.isFresh) continue;
    if (judgeWork(now, member)) silence_->breakAt(now);
    if (member.isWorking) activeAt_ = std::max(activeAt_, now);
  }
  silence_->breakAt(activeAt_);
  silence_->look(now);
  lastSurvey_ = now;
  nextSurvey_ = now + std::max(kSurveyStride, look.took * kRestPerListing);
}

}  // namespace procguard::policy
