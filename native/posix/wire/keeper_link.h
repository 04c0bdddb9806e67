// Starting a keeper and talking to it, from a host or a wrapper.
#pragma once

#include <deque>
#include <map>

#include "posix/tree/rescue.h"
#include "posix/wire/control_socket.h"

namespace procguard::posix {

// What a keeper is started with, besides the request.
struct KeeperParts {
  std::string path;
  // The command's, as in LaunchOptions.
  std::vector<int> descriptors;
  // The read ends that Start::outputSlots describes.
  std::vector<int> outputs;
  os::StartControl* control = nullptr;
};

// Waits are counted in slices, so that time spent suspended does not use them up.
inline constexpr Milliseconds kSlice{50};
inline constexpr Milliseconds kLongestAnswer{2000};

// The keeper is our child, so its pid is safe to signal until we reap it.
class KeeperLink {
 public:
  // Fills in the rest of `request`.
  static os::Result<KeeperLink> launch(protocol::Start request, const KeeperParts& parts);

  // Waits until the command runs: no longer than its total deadline, within os::startLimits(), nor
  // after an interruption. If that fails, the keeper ends by itself once the socket is closed.
  os::Result<protocol::Started> awaitCommand(os::StartControl* control = nullptr);
  // After that has failed: kills the command of a keeper that has only since forked. Never blocks.
  void killLateCommand();

  // Also continues the keeper, in case somebody stopped it.
  void tell(protocol::Message message);
  // Waits a moment for the answer. Updates that come meanwhile are kept for nextUpdate().
  std::optional<protocol::Answer> ask(protocol::Question::Topic topic);
  // The same without the wait. It is filled in when the answer is received.
  using Answer = std::shared_ptr<std::optional<protocol::Answer>>;
  Answer pose(protocol::Question::Topic topic);
  // Never blocks. It also delivers answers.
  std::optional<os::TreeUpdate> nextUpdate();
  // Whether nextUpdate() has something to say although the socket may not be ready.
  bool hasUnread() const { return !updates_.empty() || socket.hasUnread(); }
  // The latest that the keeper has said.
  const os::Usage& lastUsage() const { return lastUsage_; }
  void wake() const;
  // Whether it leads the session of the command's terminal.
  bool leadsSession() const { return leads.session == pid; }
  // Reaps the keeper once its socket is closed. It closes that only by exiting.
  void finish() const;

  os::Pid pid = 0;
  ControlSocket socket;
  // With our copy, the death of the keeper alone does not fire it, and leaves a Rescue its leads.
  Backstop backstop;
  Leads leads;

 private:
  KeeperLink(os::Pid keeper, ControlSocket control, Backstop shared, Milliseconds longestStart)
      : pid(keeper),
        socket(std::move(control)),
        backstop(std::move(shared)),
        longestStart_(longestStart) {}

  void receiveAll();
  void killStalled(os::Pid child) const;

  Milliseconds longestStart_;
  std::deque<os::TreeUpdate> updates_;
  os::Usage lastUsage_;
  uint32_t lastQuestion_ = 0;
  std::map<uint32_t, Answer> unanswered_;
};

}  // namespace procguard::posix
