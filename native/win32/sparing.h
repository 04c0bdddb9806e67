// Which members of a tree stay when the rest ends.
#pragma once

#include <map>
#include <set>

#include "policy/fate.h"
#include "win32/job.h"

namespace procguard::win32 {

class Sparing {
 public:
  // Spares nobody.
  Sparing() = default;
  Sparing(os::Spare rules, const PinnedProcess& leader)
      : rules_(std::move(rules)), leader_(leader.key()) {}

  // Returns those that end. Whoever has been spared once stays so.
  PinnedProcesses sift(PinnedProcesses members);
  // From now on, so does whoever is found to end.
  void makeFinal() { areFinal_ = true; }
  // Those that were kept are judged anew.
  void keep(policy::Keeping keeping);

  bool someAreUnsettled() const { return someAreUnsettled_; }
  // Those that still run.
  PinnedProcesses spared() const { return runningOf(spared_); }
  PinnedProcesses kept() const { return runningOf(kept_); }

 private:
  using ByKey = std::map<PinnedProcess::Key, PinnedProcess>;

  static PinnedProcesses runningOf(const ByKey& members);
  policy::Fate fateOf(const PinnedProcess& member) const;

  os::Spare rules_{.shared = false};
  policy::Keeping keeping_;
  PinnedProcess::Key leader_;
  ByKey spared_;
  ByKey kept_;
  std::set<PinnedProcess::Key> condemned_;
  bool areFinal_ = false;
  bool someAreUnsettled_ = false;
};

}  // namespace procguard::win32
