// Keeps files open without using up the process's descriptors, whose limit is the application's.
// They lie in the table of a thread that shares it with no other, and close when the process ends.
#pragma once

#include <array>
#include <memory>

#include "posix/kernel/channels.h"

namespace procguard::posix {

class ShelvedPair {
 public:
  using Numbers = std::array<int, 2>;

  // A copy of `pair`. Null if the shelf is full, or there can be none (before Linux 5.9).
  static std::unique_ptr<ShelvedPair> copyOf(const DescriptorPair& pair);

  explicit ShelvedPair(Numbers numbers) : numbers_(numbers) {}
  ShelvedPair(const ShelvedPair&) = delete;
  ShelvedPair& operator=(const ShelvedPair&) = delete;
  // Returns once both are closed.
  ~ShelvedPair();

  // By F_SETFL, on both files before either is closed.
  void clearFlagsAtClose() { clearsFlags_ = true; }

 private:
  const Numbers numbers_;
  bool clearsFlags_ = false;
};

}  // namespace procguard::posix
