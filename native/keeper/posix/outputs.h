// The read ends of the command's outputs, as far as a keeper holds them.
#pragma once

#include "common/members.h"
#include "posix/meter/output_gauge.h"
#include "posix/wire/protocol.h"

namespace procguard::keeper {

class Outputs {
 public:
  // Takes over what was inherited. The command's own descriptors must still be open.
  explicit Outputs(const posix::protocol::Start& request);

  // Null if none is captured. It refers to this object.
  posix::ForEachOutput captured();
  // The host has closed its end, so the writers must meet a closed pipe.
  void close(int slot);
  void closeAll() { ends_.clear(); }

  // The host's ends went with it. A member that printed a word as it shut down would die of
  // SIGPIPE, and one that printed much would block.
  void outliveHost(Members& members);
  // After that: discards what waits. Returns the descriptors on which more may come.
  std::vector<int> drain();

 private:
  struct End {
    posix::Descriptor descriptor;
    // Zero for a captured one.
    int slot = 0;
    // A pipe that the host only inherited has a reader of its own.
    bool isHostsOwn = true;
  };

  std::vector<End> ends_;
  // By id, the pipes that the command was given as stdout and stderr, and of which we hold no end.
  std::map<uint64_t, End> unheld_;
};

}  // namespace procguard::keeper
