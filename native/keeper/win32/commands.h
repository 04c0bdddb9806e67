// What procguard-keeper.exe does. Each takes the words after its name and returns the exit code.
#pragma once

#include <span>
#include <string>

namespace procguard::keeper {

using Arguments = std::span<const std::string>;

// As with env(1): the keeper itself failed, the command could not be run, or was not found.
inline constexpr int kKeeperFailed = 125;
inline constexpr int kCannotRun = 126;
inline constexpr int kNotFound = 127;

// <c|break> <group> <spared pid>...
// Sends a console event to the members of the jobs whose handles are on stdin, where it misses the
// spared. Returns 0 if anybody could be reached.
int interrupt(Arguments arguments);

// See common/wrap_arguments.h.
int wrap(Arguments arguments);

// See keeper/steward/run.h.
int hold();

// See os/tree_relay.h.
int relay();

// Prints a line on stderr.
void say(const std::string& message);
// Says the message and returns `code`.
int fail(int code, const std::string& message);

}  // namespace procguard::keeper
