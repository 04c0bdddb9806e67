// Whether a member ends with its tree. One that stays takes its descendants along, which is for
// each platform to see to. The leader is never asked about.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/tree_policy.h"

namespace procguard::policy {

// From the least to the most that stays.
enum class Fate : uint8_t {
  Ends,
  // It ends as things stand, and may be on its way to being spared.
  Unsettled,
  // It outlasts the stop, and stays guarded.
  Kept,
  // For what it is now. It may yet execute something else, as a browser's wrapper script does.
  SparedForNow,
  Spared,
  SparedWithCarriers,
};

// How far a member has got from its leader, from the nearest to the farthest.
enum class Detachment : uint8_t {
  None,
  // A graphical program on Windows, which never had a console to leave.
  Windowed,
  // It has left the session and listens on a socket, but still has a pipe or terminal as a stream.
  Serving,
  // It has left the session, and let go of those.
  Whole,
};

// Each answer may cost a read, so none is asked for unless it decides something.
class Suspect {
 public:
  virtual ~Suspect() = default;

  // As the kernel lists it, perhaps cut short.
  virtual std::string_view name() const = 0;
  virtual bool runs(const std::string& program) const = 0;
  // Empty if they cannot be read.
  virtual std::optional<std::vector<std::string>> arguments() const = 0;
  virtual bool hasVariable(std::string_view nameAndValue) const = 0;
  virtual Detachment detachment() const = 0;
  virtual bool listensOnPath() const { return false; }
  virtual bool ignoresHangUp() const { return false; }
};

// Who is kept, for the length of one stop or one wait for leftovers.
struct Keeping {
  bool daemons = false;
  bool nohup = false;

  bool any() const { return daemons || nohup; }
};

Fate fateOf(const Suspect& member, const os::Spare& spare, Keeping keeping);

inline constexpr const char* kKeeperName = "procguard-keeper";
inline constexpr std::string_view kStewardsArgument = "hold";

bool isKeeper(std::string_view name);
// The keeper's executable as the host of a lasting job.
bool isSteward(const Suspect& member);

// False if a process of this name is sure not to be spared on its own account.
bool mayBeSpared(std::string_view name, const os::Spare& spare);

// Whether a command, which begins with its program's base name, hands something to the user.
bool isLauncher(const std::vector<std::string>& command);

}  // namespace procguard::policy
