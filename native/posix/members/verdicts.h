// Which members of a tree stay when the rest ends.
#pragma once

#include "common/members.h"

namespace procguard::posix {

struct SparingTerms {
  os::Spare spare;
  os::Pid leader = 0;
  os::Pid leadersSession = 0;
};

// It only reads, and only about members that may stay.
class Verdicts {
 public:
  explicit Verdicts(SparingTerms terms) : terms_(std::move(terms)) {}

  // Returns those that end. `source` finds members that the listing has missed.
  Rows sift(Rows rows, Members* source = nullptr);
  // Unless an ancestor stays.
  bool surelyEnds(const os::ProcessRow& row) const;

  // Those that were kept are judged anew.
  void keep(policy::Keeping keeping);
  // Whoever is found to end from now on does: one that closes its pipes as it shuts down is no
  // daemon.
  void makeFinal() { areFinal_ = true; }
  void noteEmptyTree() { spared_ = sparedForNow_ = kept_ = Roster(); }

  // As of the last sifting.
  bool areFinal() const { return areFinal_; }
  bool someStay() const { return spared_.countSeen() + kept_.countSeen() > 0; }
  bool spares(const os::ProcessRef& member) const { return spared_.contains(member); }
  bool someAreUnsettled() const { return someAreUnsettled_; }
  const Roster& condemned() const { return condemned_; }
  Staying staying() const { return {spared_.seenExcept({}), kept_.seenExcept({})}; }

 private:
  bool isCondemned(const os::ProcessRow& row) const;
  bool hasLeftSession(const os::ProcessRow& row) const;
  Rows judge(const Rows& rows);
  bool spareCarriers(const Rows& rows);

  const SparingTerms terms_;
  policy::Keeping keeping_;
  Roster spared_;
  // Those of the spared who are judged again, until verdicts are final.
  Roster sparedForNow_;
  Roster kept_;
  Roster condemned_;
  // Those of the spared whose carriers are too.
  Roster masters_;
  bool areFinal_ = false;
  bool someAreUnsettled_ = false;
};

}  // namespace procguard::posix
