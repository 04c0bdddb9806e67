// One executable, four roles. With no argument it is a keeper, and takes its orders from
// descriptor 3. With "wrap" it stands in for a command that somebody else spawns, and with "hold"
// it is the steward of a lasting job. Both of those start a keeper behind them. With "relay" it
// reads the output of a released tree.
#include <span>
#include <string_view>

#include "keeper/posix/hold.h"
#include "keeper/posix/keeper.h"
#include "keeper/posix/relay.h"
#include "keeper/posix/wrapper.h"
#include "os/tree_relay.h"
#include "policy/fate.h"

int main(int argc, char** argv, char** env) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (argc > 1 && std::string_view(arguments[1]) == "wrap") {
    return procguard::keeper::runWrapper(arguments, env);
  }
  if (argc > 1 && arguments[1] == procguard::policy::kStewardsArgument)
    procguard::keeper::runSteward();
  if (argc > 2 && arguments[1] == procguard::os::kRelaysArgument)
    return procguard::keeper::runRelay(arguments[2]);
  return procguard::keeper::runKeeper();
}
