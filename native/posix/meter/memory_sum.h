// The memory of a tree, from figures that can only be read one member after another.
#pragma once

#include "posix/meter/account.h"

namespace procguard::posix {

// A lower bound that reads nothing. It is close, unless members share memory.
uint64_t sumOwnMemory(const Accounts& accounts);

// Walks the members' pages. While it does, they can hand pages to each other or take turns at
// having some, so that a plain sum is more than the tree ever had. A sum above `confirmAbove` is
// therefore cut to what was there at one moment.
uint64_t measureMemory(Accounts& accounts, uint64_t confirmAbove);

}  // namespace procguard::posix
