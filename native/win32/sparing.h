// Who is let go when a tree ends.
#pragma once

#include <map>
#include <set>

#include "os/tree_policy.h"
#include "win32/job.h"

namespace procguard::win32 {

class Sparing {
 public:
  // Spares nobody.
  Sparing() = default;
  Sparing(os::Spare rules, const PinnedProcess& leader)
      : rules_(std::move(rules)), leader_(leader.key()) {}

  bool hasRules() const { return rules_.any(); }
  // Returns those who are not spared. Whoever has been spared once stays so.
  PinnedProcesses sift(PinnedProcesses members);
  // From now on, so does whoever is not spared.
  void settle() { verdictsStand_ = true; }
  // Those that still run.
  PinnedProcesses spared() const;

 private:
  bool spares(const PinnedProcess& member) const;

  os::Spare rules_;
  PinnedProcess::Key leader_;
  std::map<PinnedProcess::Key, PinnedProcess> spared_;
  std::set<PinnedProcess::Key> condemned_;
  bool verdictsStand_ = false;
};

}  // namespace procguard::win32
