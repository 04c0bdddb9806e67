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
  // A notice comes before the reads that it stands for. What was counted up to its end is gone.
  const policy::Time now = Clock::now();
  if (std::exchange(countedAt_, now) < look.lastRead + policy::kOutputNoticeInterval)
    lastCount_ = 0;
  // Fewer bytes are new ones too: the host does not announce every read.
  const bool hasChanged = std::exchange(lastCount_, count) != count;
  if (count > 0 && hasChanged) look.lastOutput = std::max(look.lastOutput, now);
}

}  // namespace procguard::posix
