// Ends the trees that have no keeper or job, when the host is about to die.
#pragma once

namespace procguard::os {

// Hooks process exit and every fatal signal that the host neither handles nor ignores. Harmless to
// repeat. With `hasLibuv`, the hook has libuv restore the terminal before the host dies.
void armReaper(bool hasLibuv);

// Takes `signal` back after the host has stopped handling it.
void rearmReaper(int signal);

}  // namespace procguard::os
