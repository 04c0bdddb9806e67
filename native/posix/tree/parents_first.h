// Gives each member SIGTERM once, and lets one that handles it stop its own descendants first.
#pragma once

#include <map>

#include "common/silence.h"
#include "posix/sys/clock.h"
#include "posix/tree/members.h"
#include "posix/tree/pipelines.h"
#include "posix/tree/starvation_gauge.h"

namespace procguard::posix {

// A member gets SIGTERM as soon as nobody shields it. A live member that handles SIGTERM shields
// its descendants, and the filters that its output passes, which then have a moment to finish. A
// shell shields those that it had already started only briefly, since its trap waits behind a
// foreground command.
class ParentsFirst {
 public:
  // `signalled` has already had it.
  ParentsFirst(Members& members, const std::optional<os::ProcessRef>& signalled,
               std::optional<Clock::time_point> leaderExitedAt);

  // Signals those whose turn has come. False, with nothing sent, if the members cannot be listed.
  bool advance();
  // Signals all who have not had it. Returns those who only seem to have had it, from another.
  Rows finish();

 private:
  struct Note {
    Clock::time_point firstSeen;
    std::optional<Clock::time_point> signalledAt;
    std::optional<Clock::time_point> inspectedAt;
    // Since it was last seen to read the output of one that handles SIGTERM.
    std::optional<Silence> unfed;
    // Stays true, since a handler that serves only once is gone while its work goes on.
    bool handles = false;
    bool wasPassedOver = false;
    // These are as of when the handler was seen.
    bool isShell = false;
    std::optional<std::string> handlingProgram;
    PipeEnds pipes;
  };

  Note& noteOf(const os::ProcessRow& row);
  const Note& inspect(const os::ProcessRow& row);
  bool hasSeenHandler() const;
  bool hasSeenFilter() const;
  bool shields(const os::ProcessRow& parent, Clock::time_point childSeen);
  bool hasHadIt(const os::ProcessRow& row);
  bool isStillFed(const os::ProcessRow& row, Pipelines& pipelines, Clock::duration starved);
  Rows chooseDue();

  Members& members_;
  const std::optional<Clock::time_point> leaderExitedAt_;
  Rows rows_;
  std::map<MemberKey, Note> notes_;
  StarvationGauge starvation_;
  Clock::time_point now_;
  Clock::time_point nextListing_;
  bool hasBegun_ = false;
};

}  // namespace procguard::posix
