#pragma once

#include <span>

namespace procguard::keeper {

// Arguments: self, "wrap", the host's pid, start time and unique id, the grace period, the policy
// for leftovers, then the command. To its spawner the wrapper looks like the command; to the keeper
// it is the host, so killing it in any way ends the tree.
int runWrapper(std::span<char*> arguments, char** env);

}  // namespace procguard::keeper
