// Waits for many descriptors at once. Level-triggered; every call but wait() is thread-safe.
#pragma once

#include <cstdint>
#include <span>

#include "os/result.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

enum class Readiness : uint8_t { Readable, Writable };

class Poller {
 public:
  static os::Result<Poller> create();

  // One registration for each descriptor. `id` is not zero. A hang-up counts as ready.
  os::Status add(int descriptor, Readiness readiness, uint64_t id) const;
  void remove(int descriptor, Readiness readiness) const;
  // Makes the current or the next wait() return. Async-signal-safe.
  void interrupt() const;
  // Returns how many ids it stored. A negative timeout is none.
  size_t wait(std::span<uint64_t> ready, int timeoutMs) const;

 private:
  Descriptor queue_;
  Descriptor interrupter_;
};

}  // namespace procguard::posix
