#include "posix/launch_methods.h"

#include <unistd.h>

#include <cerrno>

namespace procguard::posix {

bool hasUsableVfork() {
  return true;
}

std::optional<os::Pid> launchWithoutFork(const os::Command&, const Launch&) {
  return std::nullopt;
}

int replaceImage(const char* path, char* const* argv, char* const* env, bool) {
  execve(path, argv, env);
  return errno;
}

}  // namespace procguard::posix
