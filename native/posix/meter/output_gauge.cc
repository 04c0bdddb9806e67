#include "posix/meter/output_gauge.h"

#include <utility>

#include "posix/kernel/pipe_size.h"
#include "posix/sys/clock.h"

namespace procguard::posix {

void OutputGauge::operator()(policy::Look& look) {
  size_t count = 0;
  look.isBlocked = false;
  forEachOutput_([&](int output) {
    const size_t unread = unreadOutputIn(output);
    look.isBlocked = look.isBlocked || (unread > 0 && unread >= fewestBytesToFill(output));
    count += unread;
  });
  // The host has taken what waited, so whatever waits now is new.
  if (std::exchange(lastRead_, look.lastRead) != look.lastRead) lastCount_ = 0;
  // Fewer bytes are new ones too: the host does not announce every read.
  const bool hasChanged = std::exchange(lastCount_, count) != count;
  if (count > 0 && hasChanged) look.lastOutput = std::max(look.lastOutput, Clock::now());
}

}  // namespace procguard::posix
