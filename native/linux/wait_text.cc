#include "linux/wait_text.h"

#include <sys/epoll.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace procguard::procfs {
namespace {

// The number after the next `label`, with `text` moved past it.
std::optional<uint64_t> takeNumberAfter(std::string_view& text, std::string_view label, int base) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(' ', at + label.size()), text.size()));
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

}  // namespace

BlockedCall parseBlockedCall(std::string_view text) {
  const auto number = takeNumberAfter(text, "", 10);
  const auto first = takeNumberAfter(text, "0x", 16);
  const auto second = takeNumberAfter(text, "0x", 16);
  if (!number || !first || !second) return {};
  const auto next = [&] { return takeNumberAfter(text, "0x", 16).value_or(0); };
  return {static_cast<long>(*number), *first, *second, next(), next(), next()};
}

std::vector<int> parseEpollReads(std::string_view text, int limit) {
  std::vector<int> descriptors;
  while (const auto descriptor = takeNumberAfter(text, "tfd:", 10)) {
    const uint64_t events = takeNumberAfter(text, "events:", 16).value_or(0);
    if ((events & EPOLLIN) != 0 && *descriptor < static_cast<uint64_t>(limit)) {
      descriptors.push_back(static_cast<int>(*descriptor));
    }
  }
  return descriptors;
}

}  // namespace procguard::procfs
