#include "keeper/steward/visit.h"

#include "common/marker_text.h"
#include "os/thread.h"

namespace procguard::steward {
namespace {

// Until then a stranger holds a thread.
constexpr os::Milliseconds kLongestGreeting{60'000};
constexpr int64_t kLargestSignal = 127;
// A hundred years, which any clock can add.
constexpr int64_t kLongestSpan = int64_t{100} * 365 * 24 * 3600 * 1000;

bool isWithin(int64_t number, int64_t least, int64_t most) {
  return number >= least && number <= most;
}

// Empty for a negative number.
std::optional<os::Milliseconds> toSpan(int64_t number) {
  if (number < 0) return std::nullopt;
  return os::Milliseconds(std::min(number, kLongestSpan));
}

os::StopRequest toStop(const Frame& frame, os::StopRequest request) {
  const auto [signal, grace, together] = frame.numbers;
  if (isWithin(signal, 1, kLargestSignal)) request.signal = static_cast<int>(signal);
  if (grace >= 0) request.gracePeriod = toSpan(grace);
  if (together >= 0)
    request.order = together == 1 ? os::StopOrder::Together : os::StopOrder::ParentsFirst;
  return request;
}

Json describeMembers(os::Tree& tree) {
  const auto rows = tree.members();
  if (!rows) return toJson(rows.error());
  Json markers;
  for (const os::ProcessRow& row : *rows)
    markers.text(std::to_string(row.pid), formatMarker(row.start));
  return Json().object("markers", markers);
}

Json describeWaiter(os::Tree& tree) {
  const auto rows = tree.members();
  const auto waiter = rows ? tree.streams().findWaiter(*rows) : std::nullopt;
  return waiter ? Json().object("waiter", toJson(*waiter)) : Json();
}

Json describeModes(os::Tree& tree) {
  const auto modes = tree.streams().terminalModes();
  if (!modes) return {};
  return Json().object(
      "modes", Json().flag("echoes", modes->echoes).flag("readsByLines", modes->readsByLines));
}

Json obey(Steward& steward, Frame& frame, Guest* guest) {
  const std::shared_ptr<os::Tree> tree = steward.tree();
  if (!tree) return {};
  const auto [first, second, third] = frame.numbers;
  switch (frame.kind) {
    case FrameKind::Input:
      steward.write(std::move(frame.body), first != 0 ? guest : nullptr);
      return {};
    case FrameKind::EndInput:
      steward.endInput();
      return {};
    case FrameKind::Answer:
      steward.answer(first, frame.body);
      return {};
    case FrameKind::Resize:
      if (isWithin(first, 1, UINT16_MAX) && isWithin(second, 1, UINT16_MAX))
        steward.resize({static_cast<uint16_t>(first), static_cast<uint16_t>(second)});
      return {};
    case FrameKind::Stop:
      steward.stop(toStop(frame, steward.politeStop()));
      return {};
    case FrameKind::Signal:
      return Json().flag("isSent", isWithin(first, 0, kLargestSignal) &&
                                       tree->signalMembers(static_cast<int>(first)));
    case FrameKind::SetTimeout:
      tree->setTimeout(toSpan(first).value_or(os::Milliseconds(0)));
      return {};
    case FrameKind::SetLease:
      steward.setLease(toSpan(first));
      return {};
    case FrameKind::Members:
      return describeMembers(*tree);
    case FrameKind::Usage: {
      const auto usage = tree->usage();
      return usage ? Json().object("usage", toJson(*usage)) : toJson(usage.error());
    }
    case FrameKind::Waiter:
      return describeWaiter(*tree);
    case FrameKind::Release:
      tree->release();
      return {};
    case FrameKind::Modes:
      return describeModes(*tree);
    default:
      return {};
  }
}

void answerQuestions(Steward& steward, const Keys& keys, os::Link& link) {
  Frame reply{FrameKind::Welcome, {kLinkVersion}, keys.stewards};
  for (std::optional<Frame> frame; sendFrame(link, reply) && (frame = receiveFrame(link));) {
    reply = {FrameKind::Reply, {}, obey(steward, *frame, nullptr).spelt()};
  }
}

void entertain(Steward& steward, const Keys& keys, const std::shared_ptr<os::Link>& link) {
  const auto guest = std::make_shared<Guest>(link);
  steward.admit(guest, keys.stewards);
  if (os::startThread([&steward, guest] { guest->send([&] { steward.resumeOutput(); }); })) {
    while (auto frame = receiveFrame(*link)) obey(steward, *frame, guest.get());
  }
  link->hangUp();
  steward.seeOff(guest);
}

}  // namespace

void serveVisit(Steward& steward, const Keys& keys, const std::shared_ptr<os::Link>& link) {
  link->setPatience(kLongestGreeting);
  const std::optional<Frame> hello = receiveFrame(*link);
  if (!hello || hello->kind != FrameKind::Hello || hello->body != keys.hosts) return;
  link->setPatience(std::nullopt);
  if (hello->numbers[1] != 0) return entertain(steward, keys, link);
  answerQuestions(steward, keys, *link);
}

}  // namespace procguard::steward
