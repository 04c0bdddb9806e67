#include "posix/host/own_echoes.h"

#include "posix/host/pseudo_terminal.h"
#include "posix/kernel/terminal_quirks.h"

namespace procguard::posix {
namespace {

// The program may have turned the echo off just then, or flushed it.
constexpr Milliseconds kLatestEcho{1000};
constexpr size_t kMostExpectedEchoes = 1024;

std::string echoOf(std::string_view keys, const termios& modes) {
  if ((modes.c_lflag & ECHO) == 0) return {};
  if (readsLines(modes)) return std::string(echoOfEndOfFile());
  std::string echo;
  for (const char key : keys) {
    const bool isControl = static_cast<unsigned char>(key) < ' ' && key != '\t' && key != '\n';
    if (isControl && (modes.c_lflag & ECHOCTL) != 0) {
      echo += {'^', static_cast<char>(key + '@')};
    } else {
      echo += key;
    }
  }
  return echo;
}

size_t lengthOfStartAtEnd(std::string_view echo, std::string_view output) {
  size_t length = echo.size() - 1;
  while (!output.ends_with(echo.substr(0, length))) --length;
  return length;
}

}  // namespace

void OwnEchoes::expect(std::string_view keys, const termios& modes, Clock::time_point now) {
  std::string echo = echoOf(keys, modes);
  if (echo.empty()) return;
  if (expected_.size() == kMostExpectedEchoes) expected_.erase(expected_.begin());
  expected_.push_back({std::move(echo), now});
}

void OwnEchoes::eraseFrom(std::string& output, bool moreFollows, Clock::time_point now) {
  output.insert(0, std::exchange(withheld_, {}));
  size_t from = 0;
  size_t toWithhold = 0;
  for (Echo& echo : std::exchange(expected_, {})) {
    const size_t at = output.find(echo.text, from);
    if (at != std::string::npos) {
      output.erase(at, echo.text.size());
      from = at;
      // Those before it will not come any more.
      expected_.clear();
    } else if (moreFollows || now - echo.typedAt < kLatestEcho) {
      expected_.push_back(std::move(echo));
    }
  }
  if (!moreFollows) return;
  for (const Echo& echo : expected_) {
    toWithhold = std::max(toWithhold, lengthOfStartAtEnd(echo.text, output));
  }
  withheld_ = output.substr(output.size() - toWithhold);
  output.resize(output.size() - toWithhold);
}

}  // namespace procguard::posix
