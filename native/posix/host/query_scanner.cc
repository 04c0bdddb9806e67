#include "posix/host/query_scanner.h"

#include <algorithm>
#include <array>

namespace procguard::posix {
namespace {

using namespace std::string_view_literals;

constexpr char kEscape = '\x1b';
constexpr char kBell = '\a';
constexpr char kCancel = '\x18';
constexpr char kSubstitute = '\x1a';
constexpr size_t kLongestSureQuery = 12;
constexpr std::array kPlainQueries{"[5n"sv, "[6n"sv, "[?6n"sv, "[c"sv, "[0c"sv, "[>c"sv, "[>0c"sv};

bool hasVisible(std::string_view text) {
  return std::ranges::any_of(text,
                             [](char byte) { return static_cast<unsigned char>(byte) > ' '; });
}

bool asksForMode(std::string_view sequence) {
  const size_t afterDigits = sequence.find_first_not_of("0123456789", sequence[1] == '?' ? 2 : 1);
  return afterDigits != std::string_view::npos && sequence.substr(afterDigits) == "$p";
}

}  // namespace

bool answersSureQuery(std::string_view reply) {
  if (reply.starts_with("\x1bP0$r") || reply.starts_with("\x1bP1$r")) return true;
  return reply.starts_with("\x1b[") && "Rncy"sv.find(reply.back()) != std::string_view::npos;
}

ScannedOutput QueryScanner::scan(std::string_view chunk) {
  ScannedOutput found;
  for (size_t at = 0; at < chunk.size(); ++at) {
    if (state_ == State::Text) {
      const size_t next = chunk.find(kEscape, at);
      found.hasText = found.hasText || hasVisible(chunk.substr(at, next - at));
      if (next == std::string_view::npos) break;
      at = next;
    }
    take(chunk[at], found);
  }
  return found;
}

void QueryScanner::take(char byte, ScannedOutput& found) {
  if (state_ == State::String && (byte == kEscape || (byte == kBell && start_[0] == ']'))) {
    endString(found);
  }
  if (byte == kEscape || byte == kCancel || byte == kSubstitute) {
    state_ = byte == kEscape ? State::Escape : State::Text;
    start_.clear();
    return;
  }
  if (start_.size() < kLongestSureQuery) start_ += byte;
  last_ = byte;
  if (state_ == State::Control) {
    if (static_cast<unsigned char>(byte) >= '@') endControl(found);
  } else if (state_ == State::Escape) {
    const bool beginsString = byte == ']' || byte == 'P' || byte == '_';
    state_ = byte == '[' ? State::Control : beginsString ? State::String : State::Text;
  }
}

void QueryScanner::endControl(ScannedOutput& found) {
  state_ = State::Text;
  if ("cnpqtu"sv.find(last_) == std::string_view::npos) return;
  found.mayAsk = true;
  const bool isPlain = std::ranges::find(kPlainQueries, start_) != kPlainQueries.end();
  if (isPlain || asksForMode(start_)) ++found.sureQueries;
}

void QueryScanner::endString(ScannedOutput& found) {
  state_ = State::Text;
  // A title is no query, and shells set one at each prompt.
  if (start_[0] != ']' || last_ == '?') found.mayAsk = true;
  if (start_.starts_with("P$q")) ++found.sureQueries;
}

}  // namespace procguard::posix
