#include "posix/members/kinship.h"

#include <unistd.h>

#include <algorithm>

#include "common/sort_by.h"
#include "os/process_table.h"

namespace procguard::posix {
namespace {

constexpr os::Pid kAdopterOfOrphans = 1;

}  // namespace

struct Kinship::Candidate : Sighting {
  uint64_t pipe = 0;
  std::optional<bool> marked;
};

// One pass over one survey.
class Kinship::Round {
 public:
  Round(Kinship& kinship, Roster& roster, std::vector<Sighting> survey)
      : kinship_(kinship), rules_(kinship.rules_), roster_(roster) {
    for (Sighting& sighting : survey) {
      const os::ProcessRow* known = roster_.find(sighting.row.pid);
      if (known == nullptr) {
        if (sighting.row.pid != getpid()) candidates_.push_back({std::move(sighting)});
      } else if (os::sameStart(known->start, sighting.row.start)) {
        remember(sighting);
      }
    }
    for (const os::ProcessRow& row : roster_.rows()) {
      if (row.sid && roster_.findVerified(row.pid) != nullptr) occupiedSessions_.insert(*row.sid);
    }
    // Parents then come before their children, but for ties.
    sortBy(candidates_, [](const Candidate& each) { return each.row.start.startTime; });
  }

  std::string run() {
    enrolWhile([&](const Candidate& each) { return isKin(each); });
    std::erase_if(candidates_,
                  [](const Candidate& each) { return each.row.state == os::ProcessState::Zombie; });
    for (Candidate& each : candidates_) readTraces(each);
    enrolWhile([&](const Candidate& each) { return isKin(each) || holdsPipe(each); });
    enrolWhile([&](const Candidate& each) { return isKin(each) || acceptsMark(each); });

    const auto doubtful = std::find_if(candidates_.begin(), candidates_.end(),
                                       [&](const Candidate& each) { return isDoubtful(each); });
    if (doubtful == candidates_.end()) return {};
    return "process " + std::to_string(doubtful->row.pid) +
           " may belong to the tree or to another program, so it was left alone";
  }

 private:
  template <typename IsMember>
  void enrolWhile(IsMember isMember) {
    const auto take = [&](const Candidate& each) {
      if (!isMember(each)) return false;
      if (roster_.enrolIfThere(each.row.ref())) {
        if (const auto session = roster_.find(each.row.pid)->sid)
          occupiedSessions_.insert(*session);
      }
      remember(each);
      return true;
    };
    while (std::erase_if(candidates_, take) > 0) continue;
  }

  void remember(const Sighting& member) {
    for (const Name& name : {Name{NameKind::UniqueId, member.row.start.uniqueId},
                             Name{NameKind::Version, member.version}}) {
      if (name.second != 0) kinship_.names_[name] = {member.row.pid, 0};
    }
  }

  void readTraces(Candidate& each) const {
    if (rules_.pipeId != 0) each.pipe = pipeAt(each.row.pid, rules_.pipeDescriptor);
    if (!rules_.mark.empty()) each.marked = findInEnvironment(each.row.pid, rules_.mark);
  }

  bool isKin(const Candidate& each) {
    const os::ProcessRow& row = each.row;
    // No pid is given out while it names a group or a session, so a member with that pid made it.
    for (const std::optional<os::Pid> origin : {std::optional(row.ppid), row.pgid, row.sid}) {
      const os::ProcessRow* member = roster_.findVerified(origin);
      if (member != nullptr && member->start.startTime <= row.start.startTime) return true;
    }
    return kinship_.names_.contains({NameKind::UniqueId, row.parentUniqueId}) ||
           kinship_.names_.contains({NameKind::Version, each.parentVersion}) ||
           (row.sid && row.sid != row.pid && isOwnSession(*row.sid));
  }

  bool isOwnSession(os::Pid session) {
    if (session == rules_.pinnedSession) return true;
    return occupiedSessions_.contains(session) && !kinship_.sharedSessions_.contains(session) &&
           !isOlderThanTree(session);
  }

  bool holdsPipe(const Candidate& each) const {
    return each.pipe != 0 && each.pipe == rules_.pipeId;
  }

  // Only for an orphan that nothing ties to a stranger. It does not vouch for its session.
  bool acceptsMark(const Candidate& each) {
    const os::ProcessRow& row = each.row;
    if (each.marked != true || !row.sid || isOfAnotherService(row.pid)) return false;
    const bool hasJoined = row.sid != row.pid && row.sid != rules_.sharedSession;
    if (hasJoined && (isOlderThanTree(*row.sid) || isStrangersPid(*row.sid))) return false;
    if (row.ppid != kAdopterOfOrphans) return false;
    if (hasJoined) kinship_.sharedSessions_.insert(*row.sid);
    return true;
  }

  bool isDoubtful(const Candidate& each) const {
    const bool hidesAmongUs = !each.marked && each.pipe == 0 && rules_.sharedGroup &&
                              each.row.pgid == rules_.sharedGroup &&
                              each.row.ppid == kAdopterOfOrphans;
    return (hidesAmongUs || each.marked == true) && !isOfAnotherService(each.row.pid) &&
           !hasExited(each.row.ref());
  }

  bool isStrangersPid(os::Pid pid) const {
    const auto row = os::readProcess(pid, os::Detail::Basic);
    if (!row) return row.error().code != os::kNoSuchProcess;
    return row->state != os::ProcessState::Zombie && roster_.find(pid) == nullptr;
  }

  // This takes the whole table, so it is asked last. What cannot be read counts as older.
  bool isOlderThanTree(os::Pid session) {
    if (kinship_.olderSessions_.contains(session)) return true;
    if (!table_) table_ = os::listProcesses(os::Detail::Basic);
    if (!*table_) return true;
    const bool isOlder = std::any_of((*table_)->begin(), (*table_)->end(), [&](const auto& row) {
      return row.sid == session && row.start.startTime < kinship_.earliestStart_;
    });
    if (isOlder) kinship_.olderSessions_.insert(session);
    return isOlder;
  }

  Kinship& kinship_;
  const FollowingRules& rules_;
  Roster& roster_;
  std::vector<Candidate> candidates_;
  std::set<os::Pid> occupiedSessions_;
  std::optional<os::Result<std::vector<os::ProcessRow>>> table_;
};

Kinship::Kinship(FollowingRules rules, uint64_t earliestStart)
    : rules_(std::move(rules)),
      earliestStart_(earliestStart),
      sharedSessions_{rules_.sharedSession} {}

std::string Kinship::enrolRelatives(std::vector<Sighting> survey, Roster& roster) {
  std::string doubt = Round(*this, roster, std::move(survey)).run();
  // A member that is found gone may have forked since the survey, so its names serve once more.
  for (auto entry = names_.begin(); entry != names_.end();) {
    auto& [pid, roundsGone] = entry->second;
    const bool expired = roster.find(pid) == nullptr && ++roundsGone > 1;
    entry = expired ? names_.erase(entry) : std::next(entry);
  }
  return doubt;
}

}  // namespace procguard::posix
