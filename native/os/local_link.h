// A byte stream between two processes of this machine: a Unix socket, or a named pipe.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/event_thread.h"

namespace procguard::os {

// Its calls block. One thread may send while another receives.
class Link {
 public:
  virtual ~Link() = default;

  // Each is false if not all got through. The link is then of no further use.
  virtual bool send(std::string_view head, std::string_view body = {}) = 0;
  virtual bool receive(std::span<char> room) = 0;
  // How long either waits without progress. Not while one of them is under way.
  virtual void setPatience(std::optional<Milliseconds> patience) = 0;
  // From any thread. Calls that are under way fail, and what was sent still arrives.
  virtual void hangUp() = 0;
};

class LinkListener {
 public:
  virtual ~LinkListener() = default;
  virtual Result<std::unique_ptr<Link>> accept() = 0;
};

// Fails if the address is taken.
Result<std::unique_ptr<LinkListener>> listenAt(const std::string& address);
Result<std::unique_ptr<Link>> connectTo(const std::string& address, Milliseconds patience);

}  // namespace procguard::os
