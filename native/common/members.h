// A source: a way of listing and signalling the processes of a tree. Zombies are never members.
#pragma once

#include "common/roster.h"
#include "policy/fate.h"

namespace procguard {

using Signals = std::initializer_list<int>;

struct Staying {
  std::vector<os::Member> spared;
  std::vector<os::Member> kept;
};

// Each source argues why it never signals a stranger.
class Members {
 public:
  virtual ~Members() = default;

  // True only if the tree is seen empty.
  virtual bool isEmpty() = 0;
  virtual os::Result<Rows> list() = 0;
  // The same with former members that have not been reaped, where those are known.
  virtual os::Result<Rows> listWithZombies() { return list(); }
  // The live descendants of a member that list() has lost sight of.
  virtual Rows descendantsOf(const os::ProcessRef& stray);

  // Sends the signals, in order, to each member. Returns whom they were aimed at.
  virtual Rows signalAll(Signals signals) = 0;
  // The same, for a caller that has only just listed them.
  virtual Rows signalAllAfter(os::Result<Rows>&& /*listed*/, Signals signals) {
    return signalAll(signals);
  }
  // Sends them to these members alone.
  virtual void signalSome(const Rows& rows, Signals signals);
  // A step toward an empty tree, repeated between rounds of signalAll({SIGKILL}). Returns those
  // that it aimed at for the first time.
  virtual Rows killSome() = 0;

  // Signals are about to be sent: whoever is listed from now on stays a member.
  virtual void beginStop() {}
  // The tree was seen empty, and nothing more will be asked.
  virtual void letGo() {}
  // Why members may have been missed, if they may.
  virtual std::string blindSpot() const { return {}; }

  // For a source that leaves out those that stay. Whoever was kept is a member again, unless it
  // is kept anew.
  virtual void keep(policy::Keeping) {}
  // As of the last listing.
  virtual bool isSettling() const { return false; }
  virtual Staying staying() const { return {}; }

  // Those on the roster that live although the listing lacks them, with their descendants. It can
  // miss one that changes parents, and an orphan in another PID namespace goes to that one's init.
  Rows straysOf(Roster& roster, const Rows& listed);
};

std::vector<os::Member> toMembers(const os::Result<Rows>& rows);
os::Result<Rows> withoutZombies(os::Result<Rows> rows);
Rows parentsFirst(Rows rows);
// One by one, each through a verified handle.
void signalEach(const Rows& rows, Signals signals);

// The base name of the file that is executed, after links and #! lines, from a row that was
// read with Detail::Identity. Empty if unreadable.
std::string executableName(const os::Result<os::ProcessRow>& row);

inline constexpr const char* kUnreadableTable = "the process table could not be read";

}  // namespace procguard
