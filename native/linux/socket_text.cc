#include "linux/socket_text.h"

#include "linux/text_fields.h"

namespace procguard::procfs {
namespace {

constexpr int kHexadecimal = 16;

// One or four words, each printed as a number in the machine's byte order.
std::optional<std::string> parseHexAddress(std::string_view digits) {
  constexpr size_t kDigitsPerWord = 8;
  std::array<uint32_t, 4> words{};
  const bool isIpv6 = digits.size() == kDigitsPerWord * words.size();
  if (!isIpv6 && digits.size() != kDigitsPerWord) return std::nullopt;
  for (size_t at = 0; !digits.empty(); ++at, digits.remove_prefix(kDigitsPerWord)) {
    if (!text::parseNumber(digits.substr(0, kDigitsPerWord), words[at], kHexadecimal))
      return std::nullopt;
  }
  return posix::formatAddress(isIpv6 ? AF_INET6 : AF_INET, words.data());
}

}  // namespace

std::optional<posix::Socket> parseListener(std::string_view line, os::Protocol protocol) {
  constexpr size_t kLocal = 1;
  constexpr size_t kSocketState = 3;
  constexpr size_t kUser = 7;
  constexpr size_t kInode = 9;
  std::array<std::string_view, kInode + 1> columns;
  for (std::string_view& column : columns) column = text::takeWord(line);

  uint32_t state = 0;
  if (!text::parseNumber(columns[kSocketState], state, kHexadecimal) ||
      state != listeningState(protocol)) {
    return std::nullopt;
  }
  posix::Socket socket{.endpoint = {.protocol = protocol}};
  std::string_view local = columns[kLocal];
  auto address = parseHexAddress(text::takeUntil(local, ':'));
  if (!address || !text::parseNumber(local, socket.endpoint.port, kHexadecimal) ||
      !text::parseNumber(columns[kUser], socket.user) ||
      !text::parseNumber(columns[kInode], socket.id)) {
    return std::nullopt;
  }
  socket.endpoint.address = std::move(*address);
  return socket;
}

std::optional<uint64_t> parseUnixListener(std::string_view line) {
  constexpr size_t kFlags = 3;
  constexpr size_t kInode = 6;
  constexpr std::string_view kAccepts = "00010000";
  std::array<std::string_view, kInode + 1> columns;
  for (std::string_view& column : columns) column = text::takeWord(line);
  uint64_t inode = 0;
  if (columns[kFlags] != kAccepts || !text::parseNumber(columns[kInode], inode))
    return std::nullopt;
  return inode;
}

std::optional<uint64_t> parseSocketLink(std::string_view target) {
  uint64_t inode = 0;
  if (text::takeUntil(target, '[') != "socket:" ||
      !text::parseNumber(text::takeUntil(target, ']'), inode)) {
    return std::nullopt;
  }
  return inode;
}

}  // namespace procguard::procfs
