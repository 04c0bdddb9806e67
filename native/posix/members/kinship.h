// Decides from clues which processes belong to a tree. Where they conflict, it misses a member
// rather than take in a stranger, and says so.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/roster.h"
#include "posix/kernel/origins.h"

namespace procguard::posix {

struct FollowingRules {
  // Without this or `group`, only the children of live members are found.
  bool followSessions = false;
  // The session that the tree shares with others, or may have.
  os::Pid sharedSession = 0;
  // A session that holds only members and its leader, and whose id the caller keeps from reuse.
  std::optional<os::Pid> pinnedSession;
  // An environment entry that the leader was given, or empty.
  std::string mark;
  // If set, the tree is this group and nothing else, for as long as a known member is in it.
  std::optional<os::Pid> group;
  // The group that the leader shares with others.
  std::optional<os::Pid> sharedGroup;
  // A pipe that the leader inherited under this number, and that the caller holds open.
  int pipeDescriptor = -1;
  uint64_t pipeId = 0;
  // The leader, if it is the caller's child and stays unreaped.
  std::optional<os::Pid> pinnedLeader;
};

// A parent, a session and a descriptor can only be inherited, and nobody joins a stranger's group,
// so each of those is proof. The mark is not: an environment can be handed to any program.
class Kinship {
 public:
  Kinship(FollowingRules rules, uint64_t earliestStart);

  const FollowingRules& rules() const { return rules_; }
  os::Result<std::vector<Sighting>> survey() const { return listStartedSince(earliestStart_); }

  // The roster must have been verified after the survey. Returns why members may have been missed.
  std::string enrolRelatives(std::vector<Sighting> survey, Roster& roster);

 private:
  struct Candidate;
  class Round;

  // What a member's children remember it by, even when it is gone.
  enum class NameKind : uint8_t { UniqueId, Version };
  using Name = std::pair<NameKind, uint64_t>;

  FollowingRules rules_;
  uint64_t earliestStart_;
  // With the member's pid, and the number of rounds for which that has been off the roster.
  std::map<Name, std::pair<os::Pid, int>> names_;
  // Sessions that members are in and do not vouch for.
  std::set<os::Pid> sharedSessions_;
  // Sessions that were seen to hold a process older than the tree.
  std::set<os::Pid> olderSessions_;
};

}  // namespace procguard::posix
