// The keeper's executable as a steward.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace procguard::steward {

// What each platform does in its own way.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // From and to the host that started us. False at the end of the input.
  virtual bool read(std::span<char> room) = 0;
  virtual void say(std::string_view line) = 0;
  // Goes on as another process, where a parent must reap its child, and returns that one's pid.
  virtual std::optional<int> leaveParent() { return std::nullopt; }
  // Lets go of those two streams, and of the working directory.
  virtual void leave() = 0;
  // Gives back what the allocator has kept from a busy time.
  virtual void returnFreeMemory() {}
  // Calls back, on another thread, whenever this process is asked to end.
  virtual void onOrderToEnd(std::function<void()> callback) = 0;
};

// Its threads outlive it, so the caller must then exit without running destructors.
int run(Surroundings& surroundings);

}  // namespace procguard::steward
