#include "common/frame.cc"

#include <cstring>

#include "fuzz.h"

using namespace procguard;

namespace {

class MemoryLink final : public os::Link {
 public:
  explicit MemoryLink(std::string_view incoming) : unread(incoming) {}

  bool send(std::string_view head, std::string_view body) override {
    sent.append(head).append(body);
    return true;
  }
  bool receive(std::span<char> room) override {
    REQUIRE(room.size() <= kLargestFrameBody);
    if (room.size() > unread.size()) return false;
    unread.remove_prefix(unread.copy(room.data(), room.size()));
    return true;
  }
  void setPatience(std::optional<os::Milliseconds>) override {}
  void hangUp() override {}

  std::string_view unread;
  std::string sent;
};

// Returns the frames, sent again.
std::string echo(std::string_view stream) {
  MemoryLink link(stream);
  while (const auto frame = receiveFrame(link)) REQUIRE(sendFrame(link, *frame));
  REQUIRE(stream.starts_with(link.sent));
  return link.sent;
}

}  // namespace

void fuzz(std::string_view input) {
  echo(input);
  if (input.size() < sizeof(FrameHead)) return;
  std::string whole(input);
  const auto length = static_cast<uint32_t>(input.size() - sizeof(FrameHead));
  std::memcpy(whole.data(), &length, sizeof length);
  REQUIRE(echo(whole + whole) == whole + whole);
  REQUIRE(echo(whole + whole.substr(0, whole.size() - 1)) == whole);
}
