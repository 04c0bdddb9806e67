// How long a start that does not answer is waited for.
#pragma once

#include "os/event_thread.h"

namespace procguard::os {

struct StartLimits {
  // However soon its deadline or its stop comes. A start that is merely slow should still end in a
  // polite stop, or in its own error.
  Milliseconds shortest{300};
  Milliseconds longest{30000};
};

// Tests move both with PROCGUARD_START_LIMITS, "SHORTEST,LONGEST" in milliseconds, read once.
const StartLimits& startLimits();

}  // namespace procguard::os
