// What a keeper and its host say to each other over the control socket.
//
// A frame is a 32-bit little-endian length, then that many bytes: the message's index in `Message`,
// and its fields in order. Both sides come from one build; `kVersion` catches a mixed install.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "os/tree.h"
#include "posix/launch/launch.h"

namespace procguard::posix::protocol {

inline constexpr uint32_t kVersion = 6;
inline constexpr uint32_t kLargestFrame = 64U * 1024 * 1024;

// The keeper's own descriptors. The read ends of outputs follow, and then the command's.
inline constexpr int kControlDescriptor = 3;
inline constexpr int kBackstopDescriptor = 4;
inline constexpr int kFirstOutputDescriptor = 6;

struct Start {
  uint32_t version = kVersion;
  os::Command command;
  // Whether the keeper was given each of the command's descriptors.
  std::vector<uint8_t> hasDescriptor;
  bool hasBackstop = false;
  // For each read end that it was given: the Pipe slot that it belongs to, or zero if it is
  // captured.
  std::vector<uint8_t> outputSlots;
  // The slots whose pipe was made for the host to read.
  std::vector<uint8_t> pipeSlots;
  os::TreePolicy policy;
  Placement placement = Placement::OwnSession;
  bool hasPseudoTerminal = false;
  os::Pid parent = 0;
  // Under a wrapper: the host, whose end also ends the tree.
  std::optional<os::ProcessRef> owner;
};
using Stop = os::StopRequest;

struct Signal {
  int signal = 0;
  bool leaderOnly = false;
  // The host has sent it to the leader by itself.
  bool isSent = false;
};
struct Release {
  // A relay holds the captured output, so a pseudo-terminal outlives the host.
  bool isRelayed = false;
};
// As Tree::setTimeout.
struct Timeout {
  os::Milliseconds length{0};
};
// The socket is about to close, and that does not end the tree. Only with an `owner`.
struct Detach {};

// The host is about to read output.
struct Output {};

// The host has closed its end of a Pipe slot.
struct Closed {
  int slot = 0;
};

struct Attend {
  bool owesInput = false;
};

// Each gets one Answer, with the same number.
struct Question {
  enum class Topic : uint8_t { Members, Usage };
  uint32_t number = 0;
  Topic topic = Topic::Members;
};

struct Answer {
  uint32_t number = 0;
  // Not zero if the keeper could not find out.
  int error = 0;
  std::vector<os::ProcessRow> members;
  os::Usage usage;
};

// Sent by the child itself, so that the host learns of it even if the keeper is killed at once.
struct Forked {
  os::Pid pid = 0;
};
struct Started {
  Leader leader;
  // The environment entry by which the keeper knows members. Empty if it is a subreaper.
  std::string mark;
};
struct Failed {
  enum class Step : uint8_t { Command, Cwd, Keeper };
  int code = 0;
  Step step = Step::Command;
};
struct Update {
  os::TreeUpdate update;
  // Those that outlive the leader: the host's only lead if the keeper is killed after that.
  std::vector<os::Member> leftovers;
};

using Message = std::variant<Forked, Start, Stop, Signal, Release, Detach, Output, Closed, Attend,
                             Question, Answer, Started, Failed, Update, Timeout>;

std::string encode(Message message);
// The frame of a Forked, up to the pid.
inline constexpr std::string_view kForkedPrefix{"\5\0\0\0\0", 5};

class Decoder {
 public:
  void append(std::string_view bytes);
  // Empty when more bytes are needed, and for good once the stream is broken.
  std::optional<Message> next();
  bool hasBytes() const { return consumed_ < buffer_.size(); }
  bool isBroken() const { return broken_; }

 private:
  std::string buffer_;
  size_t consumed_ = 0;
  bool broken_ = false;
};

}  // namespace procguard::posix::protocol
