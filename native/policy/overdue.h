// How long a keeper is past the time for SIGKILL. It counts only as far as it was watched: what
// held up the watcher, such as the pause of a container, has held up the keeper too.
#pragma once

#include "policy/silence.h"

namespace procguard::policy {

class Overdue {
 public:
  enum class Verdict : uint8_t { Wait, KillForIt, Replace };

  explicit Overdue(Time due) : due_(due), silence_(kStride, due) {}

  Verdict look(Time now) {
    silence_.look(now);
    if (silence_.hasLasted(kReplaceKeeperAfter)) return Verdict::Replace;
    if (!silence_.hasLasted(kHelpKeeperAfter) || now < nextHelp_) return Verdict::Wait;
    nextHelp_ = now + kHelpKeeperAfter;
    return Verdict::KillForIt;
  }

  Time due() const { return due_; }

  // The time between two looks.
  static constexpr Ms kStride{100};

 private:
  Time due_;
  Silence silence_;
  Time nextHelp_;
};

}  // namespace procguard::policy
