// The command line of `procguard-keeper wrap`, which lib/start/wrap.ts writes:
//
//   [--name[=value]]... -- <file> [argument]...
//
// It may be kept across an upgrade, so a name never changes its meaning, and one that is not known
// is refused.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "os/process.h"
#include "os/tree_policy.h"

namespace procguard {

// What only `procguard run` asks for, and only on POSIX.
struct RunManners {
  // --parent=PID. The tree ends once the wrapper is no longer the child of this process.
  std::optional<os::Pid> parent;
  // --own-session
  bool ownSession = false;
  // --stop-on-term. SIGTERM starts the stop sequence, instead of being passed to the command.
  bool stopOnTerm = false;
};

// --report=nothing|caps|all. What the wrapper says on stderr about how the tree ended. With `caps`,
// it also names leftovers that were cut short, if it still has stderr.
enum class Reporting : uint8_t { Nothing, Caps, All };

struct WrapArguments {
  // --host=PID:START_TIME:UNIQUE_ID. The tree ends when this process does.
  std::optional<os::ProcessRef> host;
  // --grace=MS, --kill-signal=NUMBER, --leftovers=stop|keep|release|keep-daemons,
  // --stop-order=parents-first|together, --no-spare-shared, --spare-everyone, --spare-daemons,
  // --spare=NAME (repeatable), --max-memory=BYTES, --max-processes=COUNT, --max-cpu=MS and
  // --timeout=MS.
  os::TreePolicy policy;
  RunManners run;
  Reporting reporting = Reporting::Caps;
  // Never empty. On Windows: the file, then its whole argv, already quoted.
  std::vector<std::string> command;
};

// `words` are those after "wrap". The string says what is wrong with them.
std::variant<WrapArguments, std::string> parseWrapArguments(std::span<const std::string> words);

}  // namespace procguard
