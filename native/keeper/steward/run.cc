// A host sends the charter, hears that we listen, attaches, and sends one byte more. Only then does
// the command start, so that host misses nothing, and if it dies earlier nothing has begun.
#include "keeper/steward/run.h"

#include <thread>

#include "keeper/steward/visit.h"
#include "os/thread.h"

namespace procguard::steward {
namespace {

constexpr uint32_t kLargestCharter = 64U * 1024 * 1024;
constexpr os::Milliseconds kAcceptRetry{100};

std::optional<Charter> readCharter(Surroundings& surroundings) {
  uint32_t length = 0;
  if (!surroundings.read({reinterpret_cast<char*>(&length), sizeof length})) return std::nullopt;
  std::string bytes(std::min(length, kLargestCharter), '\0');
  return surroundings.read(bytes) ? decodeCharter(bytes) : std::nullopt;
}

[[noreturn]] void acceptVisits(os::LinkListener& listener, const std::shared_ptr<Steward>& steward,
                               const Keys& keys) {
  for (;;) {
    auto accepted = listener.accept();
    if (!accepted) {
      std::this_thread::sleep_for(kAcceptRetry);
      continue;
    }
    // With no thread for it, the host meets a closed link, and turns to the files.
    static_cast<void>(os::startThread(
        [=, link = std::shared_ptr(std::move(*accepted))] { serveVisit(*steward, keys, link); }));
  }
}

os::Result<std::shared_ptr<Steward>> open(const Charter& charter, Surroundings& surroundings) {
  if (const auto ready = os::startEventThread(); !ready) return ready.error();
  auto archive = Archive::create(charter);
  if (!archive) return archive.error();
  auto listener = os::listenAt(charter.address);
  if (!listener) return listener.error();
  auto steward = std::make_shared<Steward>(charter, std::move(*archive),
                                           [&surroundings] { surroundings.returnFreeMemory(); });
  const auto accepting = os::startThread([steward, listener = std::shared_ptr(std::move(*listener)),
                                          keys = Keys{charter.hostsKey, charter.stewardsKey}] {
    acceptVisits(*listener, steward, keys);
  });
  if (!accepting) return accepting.error();
  return steward;
}

}  // namespace

int run(Surroundings& surroundings) {
  std::optional<Charter> charter = readCharter(surroundings);
  if (!charter) return 2;
  charter->request.policy.spare.stewards = charter->isDaemon;
  Json greeting;
  if (const auto pid = charter->leavesParent ? surroundings.leaveParent() : std::nullopt)
    greeting.number("pid", *pid);
  const auto steward = open(*charter, surroundings);
  surroundings.say((steward ? greeting : toJson(steward.error())).spelt() + "\n");
  if (char go = 0; !steward || !surroundings.read({&go, 1})) return 1;
  surroundings.leave();
  (*steward)->start(std::move(charter->request));
  charter.reset();
  surroundings.onOrderToEnd([steward = *steward] { steward->abort("signal"); });
  (*steward)->awaitEnd();
  return 0;
}

}  // namespace procguard::steward
