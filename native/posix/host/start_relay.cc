#include "posix/host/start_relay.h"

#include <poll.h>
#include <sys/socket.h>

#include "policy/fate.h"
#include "posix/host/exit_watch.h"
#include "posix/kernel/channels.h"
#include "posix/launch/launch.h"
#include "posix/sys/liveness.h"
#include "posix/wire/relay_descriptors.h"

namespace procguard::posix {
namespace {

constexpr int kLongestRelayStallMs = 10'000;

class LinkedRelay final : public os::Relay {
 public:
  explicit LinkedRelay(Descriptor link) : link_(std::move(link)) {}

  std::optional<os::Status> catchUp() override {
    if (!std::exchange(hasAsked_, true)) sendSome(link_.get(), "?");
    os::RelayAnswer answer = 0;
    const ssize_t count = recv(link_.get(), &answer, sizeof answer, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count <= 0) return os::Status(os::Error{-EPIPE, "relay"});
    return answer == 0 ? os::Status(os::Done{}) : os::Status(os::Error{answer, "write"});
  }

 private:
  Descriptor link_;
  bool hasAsked_ = false;
};

// Each subscription owns itself until it has fired.
void reapRelayAtItsExit(const os::ProcessRef& relay) {
  const auto timer = std::make_shared<std::unique_ptr<os::Subscription>>();
  *timer = os::after(os::Milliseconds(0), [relay, timer] {
    const auto watch = std::make_shared<std::unique_ptr<os::Subscription>>();
    const auto hasExited = [relay] { return peekExit(relay.pid).has_value(); };
    *watch = watchExit(relay, hasExited, [relay, watch] {
      reap(relay.pid);
      watch->reset();
    });
  });
}

os::Status sendToRelay(int link, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = sendSome(link, bytes);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return lastError("send");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
    pollfd room{.fd = link, .events = POLLOUT};
    if (count < 0 && poll(&room, 1, kLongestRelayStallMs) == 0)
      return os::Error{os::kTimedOut, "send"};
  }
  return os::Done{};
}

}  // namespace

os::Result<std::shared_ptr<os::Relay>> startRelay(const os::RelayOrder& order,
                                                  const std::vector<int>& outputs,
                                                  const std::string& unlogged) {
  auto link = makeSocketPair();
  if (!link) return link.error();
  const os::Command command{.file = order.keeperPath,
                            .argv = {policy::kKeeperName, std::string(os::kRelaysArgument),
                                     std::to_string(outputs.size())}};
  LaunchOptions how{.descriptors = std::vector(kRelaysFirstOutput, kNoDescriptor), .bare = true};
  how.descriptors[kRelaysLink] = link->second.get();
  how.descriptors[kRelaysLog] = order.log.value_or(kNoDescriptor);
  how.descriptors.insert(how.descriptors.end(), outputs.begin(), outputs.end());
  const auto pid = launch(command, how);
  if (!pid) return pid.error();
  link->second.reset();
  reapRelayAtItsExit(describeLeader(*pid, command).process);
  // If this fails, the relay meets the end of its link too early, and exits.
  const os::Status sent = sendToRelay(link->first.get(), os::withRelayLength(unlogged));
  if (!sent) return sent.error();
  return std::shared_ptr<os::Relay>(std::make_shared<LinkedRelay>(std::move(link->first)));
}

}  // namespace procguard::posix
