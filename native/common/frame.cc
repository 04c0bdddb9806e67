#include "common/frame.h"

#include <bit>

namespace procguard {

static_assert(std::endian::native == std::endian::little && sizeof(FrameHead) == 32);

bool sendFrame(os::Link& link, const Frame& frame) {
  const FrameHead head{static_cast<uint32_t>(frame.body.size()), frame.kind, frame.numbers};
  return link.send({reinterpret_cast<const char*>(&head), sizeof head}, frame.body);
}

std::optional<Frame> receiveFrame(os::Link& link) {
  FrameHead head;
  if (!link.receive({reinterpret_cast<char*>(&head), sizeof head})) return std::nullopt;
  if (head.length > kLargestFrameBody) return std::nullopt;
  Frame frame{head.kind, head.numbers, std::string(head.length, '\0')};
  if (!link.receive(frame.body)) return std::nullopt;
  return frame;
}

}  // namespace procguard
