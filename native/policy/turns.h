// Rules 4 to 6: who is asked when.
#pragma once

#include "policy/census.h"

namespace procguard::policy {

class Turns {
 public:
  Turns(const Terms& terms, const os::StopRequest& request, Time now);

  // Whether the first turn depends on who the members are.
  bool needsGlance() const { return isOrdered_ || hangsUp_; }
  // Asks those whose turn it is, which at the last call is all.
  void advance(Time now, const Look& look, Census& census, bool isLastCall, Step& step);
  // Asks those who only seemed to have had the signal from somebody else.
  void askPassedOver(Step& step);

  bool hasBegun() const { return isOrdered_ || isOver_; }
  // Nobody's turn is still to come, a newcomer's included.
  bool isOver() const { return isOver_; }
  bool hasPassedOver() const { return !passedOver_.empty(); }
  // Those that have been asked, and whom others wait for.
  const std::vector<os::ProcessRef>& awaited() const { return awaited_; }

 private:
  void askTogether(Time now, Census& census, Step& step);
  void askInOrder(Time now, const Look& look, Census& census, bool isLastCall, Step& step);
  bool awaitsInput(Time now, const Member& member, bool isQuiet) const;
  bool giveTurn(Time now, Member& member, bool isLastCall, Step& step);
  void hangUp(Census& census, bool isLastCall, Step& step);
  void repeatHangUps(const Census& census, Step& step);

  const int signal_;
  const bool isOrdered_;
  const bool hangsUp_;
  std::vector<os::ProcessRef> leadersToHangUp_;
  bool hasRepeatedHangUps_ = false;
  bool isOver_ = false;
  // When one that had been asked was last seen alive. It may yet end a filter's input.
  Time askedLivedAt_;
  std::vector<os::ProcessRef> awaited_;
  std::vector<os::ProcessRef> passedOver_;
};

}  // namespace procguard::policy
