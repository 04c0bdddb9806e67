// Turning the host into another program, as if its parent had started that one. POSIX only.
#pragma once

#include <string>
#include <vector>

#include "os/result.h"

namespace procguard::os {

// The program gets the environment and the descriptors that the host inherited, none of the
// runtime's, and no blocked signal. It ignores the signals that the host was started ignoring;
// where the runtime has left no sign of that, `presumedIgnored` decides.
// Returns only on failure, with all that already arranged. `hasMarkedInherited`: the runtime has
// made the inherited descriptors close-on-exec, as Node and Bun do, and Deno does not.
Error replaceProcess(const std::vector<std::string>& argv, const std::vector<int>& presumedIgnored,
                     bool hasMarkedInherited);

}  // namespace procguard::os
