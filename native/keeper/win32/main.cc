#include "keeper/win32/commands.h"
#include "os/tree_relay.h"
#include "policy/fate.h"
#include "win32/api.h"
#include "win32/command_line.h"
#include "win32/text.h"

namespace procguard::keeper {

void say(const std::string& message) {
  const std::string line = "procguard-keeper: " + message + "\n";
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), line.data(), static_cast<DWORD>(line.size()), &written,
            nullptr);
}

int fail(int code, const std::string& message) {
  say(message);
  return code;
}

namespace {

int run(Arguments argv) {
  if (argv.size() > 1 && argv[1] == "interrupt") return interrupt(argv.subspan(2));
  if (argv.size() > 1 && argv[1] == "wrap") return wrap(argv.subspan(2));
  if (argv.size() > 1 && argv[1] == policy::kStewardsArgument) return hold();
  if (argv.size() > 1 && argv[1] == os::kRelaysArgument) return relay();
  return fail(kKeeperFailed, "this program is started by the procguard package");
}

}  // namespace
}  // namespace procguard::keeper

int main() {
  using namespace procguard;
  // main's own argv is in the ANSI code page, which loses characters.
  const int code = keeper::run(win32::splitCommandLine(win32::narrow(GetCommandLineW())));
  // The runtime's exit would run clean-up under the event thread's feet.
  ExitProcess(static_cast<UINT>(code));
}
