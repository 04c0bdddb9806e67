// Turning the host into another program, as if its parent had started that one. POSIX only.
#pragma once

#include <string>
#include <vector>

#include "os/result.h"

namespace procguard::os {

// The program gets the environment and the descriptors that the host inherited, none of the
// runtime's, and no blocked signal. Node has reset the signals that the host was started ignoring.
// Returns only on failure, with all that already arranged. `hasMarkedInherited`: the runtime has
// made the inherited descriptors close-on-exec, as Node and Bun do, and Deno does not.
Error replaceProcess(const std::vector<std::string>& argv, bool hasMarkedInherited);

}  // namespace procguard::os
