// The reader of a released tree's output: the keeper's executable, as a process that outlives the
// host and ends with the last writer.
//
// Over its link it gets a RelayLength and that many bytes, which go into the log first. It reads no
// output before it has them all. Any later byte is a question. It answers once, with a RelayAnswer:
// when it has logged what was written before the question, or else as it ends.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/result.h"

namespace procguard::os {

inline constexpr std::string_view kRelaysArgument = "relay";
using RelayLength = uint64_t;
// Zero, or the code of the error that cut the log short.
using RelayAnswer = int32_t;

struct RelayOrder {
  std::string keeperPath;
  // The host's descriptor, as JavaScript numbers it. Without one, the output is dropped.
  std::optional<int> log;
  // What has been read and not yet logged. It is called while nothing can be read.
  std::function<std::string()> unlogged;

  std::string takeUnlogged() const { return log ? unlogged() : std::string(); }
};

inline std::string withRelayLength(const std::string& bytes) {
  const RelayLength length = bytes.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + bytes;
}

// The host's end of the link. Dropping it changes nothing for the relay.
class Relay {
 public:
  virtual ~Relay() = default;
  // Empty until the log has what was written before the first call. It never waits.
  virtual std::optional<Status> catchUp() = 0;
};

}  // namespace procguard::os
