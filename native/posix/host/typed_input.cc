#include "posix/host/typed_input.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "posix/host/pseudo_terminal.h"

namespace procguard::posix {
namespace {

constexpr size_t kLongestCharacter = 4;
// More than a terminal takes in one write.
constexpr size_t kMostTypedAtOnce = size_t{16} * 1024;
constexpr std::array kSignalKeys{VINTR, VQUIT, VSUSP};

enum class KeyEffect : uint8_t { Adds, AddsNothing, Quotes, EndsLine };

bool continuesCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

bool isKey(char byte, const termios& modes, int key) {
  return modes.c_cc[key] != _POSIX_VDISABLE && static_cast<cc_t>(byte) == modes.c_cc[key];
}

// Later entries win, as the kernels test for them first.
std::array<KeyEffect, 256> effectsOfKeys(const termios& modes) {
  std::array<KeyEffect, 256> effects{};
  const auto set = [&](int key, KeyEffect effect) {
    if (modes.c_cc[key] != _POSIX_VDISABLE) effects[modes.c_cc[key]] = effect;
  };
  effects['\n'] = effects['\r'] = KeyEffect::EndsLine;
  if (!readsLines(modes)) return effects;
  if ((modes.c_iflag & ICRNL) == 0) effects['\r'] = KeyEffect::Adds;
  if ((modes.c_iflag & IGNCR) != 0) effects['\r'] = KeyEffect::AddsNothing;
  if ((modes.c_iflag & INLCR) != 0) effects['\n'] = KeyEffect::Adds;
  for (const int key : {VEOF, VEOL, VKILL}) set(key, KeyEffect::EndsLine);
  set(VERASE, KeyEffect::AddsNothing);
  if ((modes.c_lflag & IEXTEN) != 0) {
    set(VEOL2, KeyEffect::EndsLine);
    set(VWERASE, KeyEffect::AddsNothing);
    set(VLNEXT, KeyEffect::Quotes);
    if ((modes.c_lflag & ECHO) != 0) set(VREPRINT, KeyEffect::AddsNothing);
  }
  if ((modes.c_lflag & ISIG) != 0) {
    const bool flushes = (modes.c_lflag & NOFLSH) == 0;
    for (const int key : kSignalKeys)
      set(key, flushes ? KeyEffect::EndsLine : KeyEffect::AddsNothing);
  }
  if ((modes.c_iflag & IXON) != 0) {
    for (const int key : {VSTART, VSTOP}) set(key, KeyEffect::AddsNothing);
  }
  return effects;
}

}  // namespace

// That leaves room to finish one character, and for the one that ends the piece.
TypedInput::TypedInput(size_t longestLine) : fullLength_(longestLine - 2 * kLongestCharacter) {}

void TypedInput::add(std::string bytes) {
  if (typed_ > size()) bytes_.erase(0, std::exchange(typed_, 0));
  if (bytes_.empty()) {
    bytes_ = std::move(bytes);
  } else {
    bytes_ += bytes;
  }
}

size_t TypedInput::extend(Line& line, std::string_view bytes, const termios& modes) const {
  const auto effects = effectsOfKeys(modes);
  size_t count = 0;
  for (const char byte : bytes) {
    const KeyEffect effect =
        line.quotesNext ? KeyEffect::Adds : effects[static_cast<unsigned char>(byte)];
    if (effect == KeyEffect::Adds) {
      if (line.length >= fullLength_ + (continuesCharacter(byte) ? kLongestCharacter : 0)) break;
      ++line.length;
    }
    if (effect == KeyEffect::EndsLine) line = {};
    line.quotesNext = effect == KeyEffect::Quotes;
    ++count;
  }
  return count;
}

std::string_view TypedInput::next(const termios& modes) {
  // The user's key was to hand over the line, which ours has just done.
  if (line_.isBegun && !isInMidLine() && !line_.quotesNext && size() > 0 && readsLines(modes) &&
      isKey(rest().front(), modes, VEOF)) {
    skip(1);
    line_ = {};
  }
  Line line = line_;
  return rest().substr(0, extend(line, rest().substr(0, kMostTypedAtOnce), modes));
}

void TypedInput::noteTyped(size_t count, const termios& modes) {
  extend(line_, rest().substr(0, count), modes);
  skip(count);
}

std::string_view TypedInput::endOfPiece() const {
  const std::string_view most = rest().substr(0, kLongestCharacter);
  size_t length = 1;
  while (length < most.size() && continuesCharacter(most[length])) ++length;
  return most.substr(0, length);
}

void TypedInput::noteHandedOver() {
  skip(endOfPiece().size());
  line_ = {.isBegun = true};
}

std::optional<char> TypedInput::takeSignalKey(const termios& modes) {
  if ((modes.c_lflag & ISIG) == 0) return std::nullopt;
  const bool canQuote = readsLines(modes) && (modes.c_lflag & IEXTEN) != 0;
  if (searched_ == 0 && line_.quotesNext) searched_ = 1;
  for (; searched_ < size(); ++searched_) {
    const char byte = rest()[searched_];
    if (canQuote && isKey(byte, modes, VLNEXT)) ++searched_;
    if (std::ranges::none_of(kSignalKeys, [&](int key) { return isKey(byte, modes, key); }))
      continue;
    if ((modes.c_lflag & NOFLSH) != 0) {
      bytes_.erase(typed_ + searched_, 1);
    } else {
      skip(searched_ + 1);
      line_ = {};
    }
    return byte;
  }
  return std::nullopt;
}

void TypedInput::skip(size_t count) {
  typed_ += count;
  searched_ -= std::min(searched_, count);
  if (size() > 0) return;
  std::string().swap(bytes_);
  typed_ = 0;
}

}  // namespace procguard::posix
