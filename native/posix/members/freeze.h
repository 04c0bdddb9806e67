#pragma once

#include <functional>

#include "common/members.h"

namespace procguard::posix {

// Suspends these members, and waits up to a second until none of them runs. False if none could be.
bool freeze(const Rows& rows);

// Suspends the members, and lists them again until no new one shows. Where only parentage leads to
// a member, SIGKILL must follow this: a killed parent takes the way to its newest children with it.
// False if the tree still grew after a second and several rounds. Even then a listing comes last.
// Those that `leaveRunning` accepts are only walked.
bool freezeAndWalk(Members& members,
                   const std::function<bool(const os::ProcessRow&)>& leaveRunning = nullptr);

}  // namespace procguard::posix
