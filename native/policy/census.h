// The members as they were last seen, and what several looks have shown of them.
#pragma once

#include <set>
#include <unordered_map>

#include "policy/look.h"
#include "policy/silence.h"

namespace procguard::policy {

// Tells whether a counter rises at a given rate. Counters move in jumps, so it judges over kQuiet.
class Pace {
 public:
  bool exceeds(Time now, uint64_t count, uint64_t perSecond);

 private:
  std::optional<Time> since_;
  uint64_t base_ = 0;
};

struct Member : Seen {
  // Its place among the members, which is before this one's.
  std::optional<size_t> parent;
  Time firstSeen;
  // Its facts are those of the latest look.
  bool isFresh = false;
  bool isLeader = false;
  bool isFilter = false;
  // Its name while it was seen to handle the polite signal.
  std::optional<std::string> handledAs;
  // When its turn came.
  std::optional<Time> askedAt;
  bool wasHungUp = false;

  bool isWorking = false;
  bool isSaving = false;
  std::optional<Time> savedAt;
  Pace cpuPace;
  Pace storagePace;
  // As of the last survey.
  std::optional<os::ProcessFacts> surveyed;

  bool isLive() const { return !facts.isDying; }
  bool isShell() const;
  bool hasEndedInput() const {
    return isFilter && surveyed && surveyed->input && surveyed->input->hasEnded;
  }
  // Stopping it would lose what it was given.
  bool hasUnreadInput() const {
    return isFilter && surveyed && surveyed->input && surveyed->input->unread > 0;
  }
};

class Census {
 public:
  explicit Census(const Terms& terms);

  void update(Time now, const Look& look);
  // Parents first.
  std::vector<Member>& members() { return members_; }
  const std::vector<Member>& members() const { return members_; }
  const Member* leader() const;

  // Rule 1. False until there has been a survey.
  bool isQuiet() const;
  // Whether the last kQuiet held work or output. What the first survey saw does not count once
  // there is another: it may be the leader's last words, or the start of a leftover.
  bool isActive() const;
  Time nextSurvey() const { return nextSurvey_; }

 private:
  using Key = std::pair<os::Pid, uint64_t>;

  void relist(Time now, const std::vector<Seen>& listed);
  Member* find(const os::ProcessRef& process);
  void takeFacts(Member& member, const Seen& seen);
  void survey(Time now, const Look& look);

  std::set<Key> leaders_;
  std::set<uint64_t> leadersInputs_;
  std::vector<Member> members_;
  std::unordered_map<os::Pid, size_t> placeOf_;
  // Those that a listing has lacked since, in case a later one has them again.
  std::set<Key> askedAndUnlisted_;

  std::optional<Silence> silence_;
  Time firstSurvey_;
  Time lastSurvey_;
  Time nextSurvey_;
  Time activeAt_;
};

}  // namespace procguard::policy
