#include "posix/host/hosted_tree.h"

namespace procguard::posix {

void HostedTree::report(os::TreeUpdate update, bool stopping) {
  if (update.isEmpty()) return;
  // A child that exits by itself may have meant to change the modes, as stty does.
  const bool exitedByItself = !stopping && update.exit && !update.exit->signal;
  const bool wasKilled =
      (stopping && (update.exit || update.end)) || (update.exit && update.exit->signal);
  if (around_.terminal && (exitedByItself || (wasKilled && around_.terminal->restore()))) {
    around_.terminal.reset();
  }
  if (update.end) around_.terminal.reset();
  around_.pipes->flush(update.end.has_value());
  if (update.end && !stopping) around_.pipes->relayLeftovers();
  around_.sink->update(std::move(update));
}

}  // namespace procguard::posix
