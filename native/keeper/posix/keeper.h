#pragma once

namespace procguard::keeper {

// Starts the command that the host asks for, and stays until its tree is empty or released.
int runKeeper();

}  // namespace procguard::keeper
