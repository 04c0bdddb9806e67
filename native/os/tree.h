// A guarded tree: a leader and whatever it starts.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/event_thread.h"
#include "os/process.h"
#include "os/result.h"
#include "os/start_control.h"
#include "os/tree_policy.h"
#include "os/tree_report.h"
#include "os/tree_streams.h"

namespace procguard::os {

enum class Containment : uint8_t { Tree, Group, Walk };

struct StdioSlot {
  enum class Kind : uint8_t {
    Ignore,
    Descriptor,  // The host's `descriptor`, as JavaScript numbers it.
    Pipe,        // One-way, handed to the host: the child reads slot 0 and writes the others.
    Duplex,      // Two-way, handed to the host.
    Ipc,         // Two-way, for Node's message channel.
    Captured,    // One-way, served natively: TreeStreams for slot 0, else TreeSink::output.
    SameAsStdout,
    Terminal,  // The request's pseudo-terminal, served like Captured. Its output is slot 1's.
  };
  Kind kind = Kind::Ignore;
  int descriptor = -1;
};

struct Command {
  // On POSIX a name without a slash is looked up in the PATH of `env`. On Windows it is a full
  // path.
  std::string file;
  // Starts with argv[0]. On Windows the entries are already quoted, and are joined with spaces.
  std::vector<std::string> argv;
  std::vector<std::string> env;
  // Empty means the host's.
  std::string cwd;
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  bool disclaim = false;
  // It inherits ignored signals, and its descriptors stay blocking or not, as after a plain exec.
  bool transparent = false;
};

struct TreeRequest {
  Command command;
  std::vector<StdioSlot> stdio;
  TreePolicy policy;
  // Tree needs the keeper on POSIX. Windows uses a job whatever is asked.
  Containment containment = Containment::Tree;
  bool shareTerminal = false;
  // With a shared terminal: its modes and foreground are not restored after a stop.
  bool leaveTerminal = false;
  // On POSIX, captured slots are socket pairs, as those of Node are.
  bool captureSockets = false;
  // The command runs in a session that has a new pseudo-terminal.
  std::optional<TerminalSize> pseudoTerminal;
  // That session is led by the keeper, if there is one, and otherwise by the command.
  bool keeperLeadsSession = false;
  std::string keeperPath;
};

// Called on any thread, one call at a time, and perhaps before startTree returns. It must not block
// or call back into the tree. Everything that was written to captured pipes before an update is
// delivered before it. Nothing is delivered after the end; output is then read and dropped.
class TreeSink {
 public:
  virtual ~TreeSink() = default;
  virtual void update(TreeUpdate update) = 0;
  // No bytes mean the end of that slot's output. Returns false to pause reading until
  // TreeStreams::resumeOutput.
  virtual bool output(int slot, std::string bytes) = 0;
  // All input so far has been written, or dropped because the child closed its end (`open` false).
  virtual void inputDrained(bool open) = 0;
};

// Thread-safe, and no call waits for a process. A tree keeps itself alive until it has ended and
// holds nothing more, so dropping the pointer changes nothing.
class Tree {
 public:
  virtual ~Tree() = default;

  // As policy/life.h describes. A later call can only shorten the wait. Does nothing once the tree
  // has ended.
  virtual void stop(StopRequest request) = 0;
  // A stop with no grace, which takes effect even if the host ends right after the call.
  virtual void kill() = 0;
  // The thread that owns the tree is ending: do what the end of the host would.
  virtual void abandon() = 0;
  // Takes effect before it returns. Lifts caps and deadlines. Ignored once a stop has begun.
  virtual void release() = 0;
  // False if there is nobody to signal. The leader can still be signalled after a release.
  virtual bool signalLeader(int signal) = 0;
  virtual bool signalMembers(int signal) = 0;
  // The live members, at Detail::Basic or better.
  virtual Result<std::vector<ProcessRow>> members() = 0;
  virtual Result<Usage> usage() = 0;

  // Replaces the total deadline, counting from now. Zero lifts it. Ignored once a stop has begun.
  virtual void setTimeout(Milliseconds timeout) = 0;
  // The host's event loop is turning. While it owes input and does not say so, nobody is idle.
  virtual void attend(bool owesInput) = 0;
  // The sink has asked for a pause, and is working through its output: slow, and not blocked.
  virtual void noteReading() = 0;
  // The host has closed its end of this Pipe slot, whose writers are to meet a closed pipe.
  virtual void noteClosed(int /*slot*/) {}

  virtual TreeStreams& streams() = 0;
};

// The host's end of a Pipe, Duplex or Ipc slot, which the caller now owns.
struct HostPipe {
  int slot = 0;
  // POSIX: a descriptor. Windows: -1, with the name of a pipe to connect to.
  int descriptor = -1;
  std::string path;
  // Tells the pipe from a later owner of the descriptor's number.
  uint64_t fileId = 0;
};

// Closes the pipe, unless somebody already has.
void closeUnclaimed(const HostPipe& pipe);

// A pseudo-terminal on POSIX. Its descriptor stays the tree's, which closes it at its end.
struct TerminalDevice {
  int master = -1;
  std::string name;
};

struct StartedTree {
  std::shared_ptr<Tree> tree;
  Containment containment = Containment::Tree;
  ProcessRef leader;
  Image image;
  std::vector<HostPipe> pipes;
  std::optional<TerminalDevice> terminal;
  // Where there is one, it is the caller's child.
  std::optional<Pid> keeper;
};

// Values of Error::call that JavaScript tells apart from a failure to execute the command.
inline constexpr const char* kKeeperStep = "keeper";
inline constexpr const char* kCwdStep = "chdir";
inline constexpr const char* kCancelStep = "cancel";

// Blocks until the command runs, or until `control` is interrupted, which fails it if the OS lets
// the attempt be broken off. After a failure nothing is left running or open, and the sink is never
// called.
Result<StartedTree> startTree(const TreeRequest& request, std::shared_ptr<TreeSink> sink,
                              StartControl& control);

// Guards a process that somebody else started and will reap: its group if it leads one, otherwise
// itself and its visible descendants. Refuses pid 1, the caller and the caller's group.
Result<StartedTree> adoptTree(const ProcessRef& leader, const TreePolicy& policy,
                              const std::string& keeperPath, std::shared_ptr<TreeSink> sink);

}  // namespace procguard::os
