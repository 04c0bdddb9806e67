// Has the kernel kill a tree's leader, or its group, once all who hold the tree are gone.
#pragma once

#include <memory>

#include "os/process.h"
#include "posix/kernel/channels.h"

namespace procguard::posix {

class ShelvedPair;

// It fires when the last copy of its descriptors is closed, in whichever process and for whatever
// reason. So whoever lets go of a tree in good order disarms it first, which holds for all copies.
class Backstop {
 public:
  // One that does nothing, where the kernel has no such thing.
  static os::Result<Backstop> make();
  static bool works();

  Backstop() = default;
  explicit Backstop(DescriptorPair ends) : ends_(std::move(ends)) {}

  explicit operator bool() const { return ends_.first || shelved_; }
  const DescriptorPair& ends() const { return ends_; }
  // The target is held by reference, so a later owner of its id is safe. Async-signal-safe.
  void aimAt(os::Pid leader, bool wholeGroup) const;
  // In a process with many descriptors, this copy stops being two of them. After that it can only
  // be disarmed or closed.
  void shelve();
  // Also closes this copy.
  void disarm();

 private:
  DescriptorPair ends_;
  std::shared_ptr<ShelvedPair> shelved_;
};

}  // namespace procguard::posix
