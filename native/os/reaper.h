// Ends the trees that have no keeper or job, when the host is about to die.
#pragma once

namespace procguard::os {

// Hooks process exit and every fatal signal that the host neither handles nor ignores. Harmless to
// repeat. With `hasLibuv`, the hook has libuv restore the terminal before the host dies.
void armReaper(bool hasLibuv);

// What the hook of the exit does, for a runtime that runs no such hooks. It blocks for some seconds
// at most, and no further tree can be started.
void endUnkeptTrees();

// Takes `signal` back after the host has stopped handling it.
void rearmReaper(int signal);

}  // namespace procguard::os
