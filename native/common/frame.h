// What a steward and its hosts say to each other. They may be of different releases: see
// docs/formats.md, and lib/steward/frames.ts for the other side.
#pragma once

#include <array>
#include <cstdint>

#include "os/local_link.h"

namespace procguard {

inline constexpr int64_t kLinkVersion = 1;
inline constexpr uint32_t kLargestFrameBody = 4 * 1024 * 1024;

// Each with what its numbers and its body are. A kind that is not known is passed over.
enum class FrameKind : uint32_t {  // NOLINT(performance-enum-size)
  Hello = 1,  // The version, and whether the host attaches or only asks. The hosts' key.
  Input,      // Whether to say when it is written. The bytes.
  EndInput,   //
  Answer,     // The end of the output that asked. The replies, each ending with NUL.
  Resize,     // Columns and rows.
  Stop,    // The signal, the grace period, and 1 for all together. Each may be -1, for the job's.
  Signal,  // The signal.
  SetTimeout,  // Milliseconds from now, or zero.
  SetLease,    // Milliseconds, or -1 for no end.
  Members,     //
  Usage,       //
  Waiter,      //
  Release,     //
  Modes,       //

  Welcome = 64,  // The version, the end of the output, and where its last piece began. Its own key.
  Output,        // Where it begins, and its descriptor. The bytes.
  Event,         // The end of the output, and its line in the journal or -1. JSON.
  Reply,         // To each frame of a host that only asks. JSON.
};

struct FrameHead {
  uint32_t length = 0;
  FrameKind kind{};
  std::array<int64_t, 3> numbers{};
};

struct Frame {
  FrameKind kind{};
  std::array<int64_t, 3> numbers{};
  std::string body;
};

bool sendFrame(os::Link& link, const Frame& frame);
std::optional<Frame> receiveFrame(os::Link& link);

}  // namespace procguard
