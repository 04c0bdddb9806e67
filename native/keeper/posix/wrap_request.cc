#include "keeper/posix/wrap_request.h"

#include <charconv>

namespace procguard::keeper {
namespace {

constexpr size_t kCommandIndex = 7;

template <typename Number>
bool parseNumber(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

std::optional<os::Leftovers> parseLeftovers(std::string_view text) {
  if (text == "stop") return os::Leftovers::Stop;
  if (text == "keep") return os::Leftovers::Keep;
  if (text == "release") return os::Leftovers::Release;
  return std::nullopt;
}

}  // namespace

std::optional<posix::protocol::Start> parseWrapRequest(std::span<char*> arguments, char** env) {
  if (arguments.size() <= kCommandIndex) return std::nullopt;
  os::ProcessRef owner;
  uint32_t gracePeriod = 0;
  const auto leftovers = parseLeftovers(arguments[6]);
  if (!parseNumber(arguments[2], owner.pid) || !parseNumber(arguments[3], owner.start.startTime) ||
      !parseNumber(arguments[4], owner.start.uniqueId) || !parseNumber(arguments[5], gracePeriod) ||
      !leftovers || owner.pid < 1) {
    return std::nullopt;
  }
  posix::protocol::Start request{.policy = {os::Milliseconds(gracePeriod), *leftovers},
                                 .owner = owner};
  request.command.file = arguments[kCommandIndex];
  request.command.argv.assign(arguments.begin() + kCommandIndex, arguments.end());
  for (char** entry = env; *entry != nullptr; ++entry) request.command.env.emplace_back(*entry);
  return request;
}

}  // namespace procguard::keeper
