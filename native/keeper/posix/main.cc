// One executable, two roles. With no argument it is a keeper, and takes its orders from descriptor
// 3. With "wrap" it stands in for a command that somebody else spawns, and starts a keeper behind
// it.
#include <span>
#include <string_view>

#include "keeper/posix/keeper.h"
#include "keeper/posix/wrapper.h"

int main(int argc, char** argv, char** env) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (argc > 1 && std::string_view(arguments[1]) == "wrap") {
    return procguard::keeper::runWrapper(arguments, env);
  }
  return procguard::keeper::runKeeper();
}
