// The known processes of a tree that no keeper or job holds together.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "common/life_driver.h"
#include "os/visible_stop.h"

namespace procguard::os {

// Safety: a process joins only as a verified descendant of a member, and each signal goes through a
// verified handle.
class VisibleTree {
 public:
  explicit VisibleTree(const Targets& targets);

  // Retires the members that are gone, and takes in the descendants of the others.
  void refresh();
  // The same, as seldom as leaves most of the time to the host.
  void refreshIfDue();
  // For a child of a former member, where the OS can prove that. Returns whether it is new.
  bool takeIn(const ProcessRow& orphan);
  // As of the last refresh, parents first.
  const Rows& members() const { return members_; }
  // A zombie's pid may be another's by now.
  bool knows(Pid pid) const {
    const ProcessRow* row = roster_.find(pid);
    return row != nullptr && row->state != ProcessState::Zombie;
  }
  const ProcessRow* firstAlive(const Roster::Test& test = nullptr) {
    return roster_.firstAlive(test);
  }

  // With `kills`, whoever they reach is marked as killed.
  void signal(const Rows& members, int signal, bool kills);
  bool wasKilled(const ProcessRow& member) const { return killed_.contains(member.pid); }
  // Sending again would not help.
  bool refuses(const ProcessRow& member) const;

  bool withDescendants() const { return withDescendants_; }
  void doubt(const char* reason) { doubt_ = reason; }
  StopReport report();
  Broadcast broadcast() const;

 private:
  void walkFrom(const ProcessRef& root, std::unordered_set<Pid>& read);
  std::optional<std::unordered_set<Pid>> parentsOfStrangers() const;
  bool isExcluded(const ProcessRow& row) const;
  bool admit(ProcessRow row);

  const bool withDescendants_;
  std::unordered_map<Pid, StartMarker> excluded_;
  Roster roster_{true};
  Rows members_;
  // Why the last signal did not reach each.
  std::map<Pid, Error> failures_;
  std::unordered_set<Pid> killed_;
  bool forced_ = false;
  std::string doubt_;
  std::optional<Error> unreadable_;
  std::chrono::steady_clock::time_point nextRefresh_;
};

// The terms of a stop of these targets.
policy::Terms termsOf(const Targets& targets);

// Each platform says which of its errors mean that we may not or cannot send that signal.
bool isRefusal(Error error);

}  // namespace procguard::os
