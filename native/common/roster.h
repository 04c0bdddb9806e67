// Remembers processes until each is proven gone.
#pragma once

#include <functional>
#include <map>

#include "os/process_table.h"
#include "os/result.h"
#include "os/tree_report.h"

namespace procguard {

using Rows = std::vector<os::ProcessRow>;

// It is listed as somebody's child, and nothing more can be read of it.
inline bool isHidden(const os::ProcessRef& process) {
  return process.start.startTime == 0 && process.start.uniqueId == 0;
}

// The process as it is now, perhaps a zombie. kNoSuchProcess if its pid is free or changed hands.
os::Result<os::ProcessRow> readAgain(const os::ProcessRef& process,
                                     os::Detail detail = os::Detail::Marker);
// A process that cannot be read has not exited.
bool hasExited(const os::ProcessRef& process);

// Each is held by its start marker, so it stays when it is orphaned or execs, and a later owner of
// its pid never takes its place unasked. Who belongs on a roster is for its owner to argue.
//
// A zombie stays while it lasts, since its pid still names its group and session. One that could
// not be read stays too, in state Unknown, and vouches for nothing.
class Roster {
 public:
  using Test = std::function<bool(const os::ProcessRow&)>;

  // With `keepsGone`, those that have gone can still be named.
  explicit Roster(bool keepsGone = false) : keepsGone_(keepsGone) {}

  // Takes the row as the latest word on its process. Returns whether that is new.
  bool enrol(os::ProcessRow row);
  // Reads it first. False if it is gone, and so whatever was read by its pid may be about another.
  bool enrolIfThere(const os::ProcessRef& process);
  void strikeIf(const Test& test);

  // These read again, and retire whoever is proven gone.
  bool isAlive(os::Pid pid);
  void verify();
  const os::ProcessRow* firstAlive(const Test& test = nullptr);
  // The live ones that a listing lacks. One that cannot be read either is gone, on its word.
  Rows missingFrom(const Rows& listed);

  // The rest is as of the last reading.
  const os::ProcessRow* find(os::Pid pid) const;
  // Null unless the pid was proven to be a member's.
  const os::ProcessRow* findVerified(std::optional<os::Pid> pid) const;
  bool contains(const os::ProcessRef& process) const;
  Rows rows() const;
  size_t countSeen() const { return entries_.size() + gone_.size(); }
  // Oldest first, and named as first seen: one that is exiting no longer shows its program.
  std::vector<os::Member> seenExcept(const std::vector<os::Member>& leftOut) const;

 private:
  struct Entry {
    os::ProcessRow row;
    std::string firstName;
  };
  using Place = std::map<os::Pid, Entry>::iterator;

  // False if it is proven gone.
  static bool reread(Entry& entry);
  Place retire(Place place);

  bool keepsGone_;
  std::map<os::Pid, Entry> entries_;
  std::vector<os::Member> gone_;
};

}  // namespace procguard
