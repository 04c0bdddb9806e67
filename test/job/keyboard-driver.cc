// Runs the keyboard's pure parts. Each line is a word and perhaps an argument, and gets one line
// back. Bytes are in hex.
#include <iostream>
#include <sstream>

#include "posix/host/own_echoes.h"
#include "posix/host/replies.h"

namespace {

using namespace procguard::posix;

std::string fromHex(const std::string& hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

std::string toHex(const std::string& bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) {
    hex += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return hex;
}

struct World {
  QueryScanner scanner;
  Replies replies;
  OwnEchoes echoes;
  Replies::Terminal terminal;
  Clock::time_point now{std::chrono::hours(1)};

  std::string print(const std::string& bytes) {
    const ScannedOutput scanned = scanner.scan(bytes);
    replies.observe(terminal, now, scanned);
    replies.noteQueries(terminal, now, scanned);
    return std::to_string(scanned.sureQueries);
  }

  std::string offer(Reader reader, bool isRead) {
    replies.observe(terminal, now);
    std::string keys;
    for (const std::string& reply : replies.offer(reader, now)) keys += reply;
    replies.endOffer(isRead, now);
    return toHex(keys);
  }

  std::string filter(std::string output, bool moreFollows) {
    echoes.eraseFrom(output, moreFollows, now);
    return toHex(output);
  }

  std::string obey(const std::string& word, const std::string& argument) {
    if (word == "print") return print(fromHex(argument));
    if (word == "isSure") return answersSureQuery(fromHex(argument)) ? "1" : "0";
    if (word == "read") return offer(Reader::Blocked, true);
    if (word == "ignore") return offer(Reader::Nobody, false);
    if (word == "awaited") return replies.areAwaited(now) ? "yes" : "no";
    if (word == "part" || word == "last") return filter(fromHex(argument), word == "part");
    if (word == "expect") echoes.expect(fromHex(argument), {.c_lflag = ECHO | ECHOCTL}, now);
    if (word == "answer") replies.add(fromHex(argument), now);
    if (word == "lines" || word == "keys") terminal.readsLines = word == "lines";
    if (word == "group") terminal.foreground = std::stoi(argument);
    if (word == "wait") {
      now += Milliseconds(std::stoi(argument));
      replies.observe(terminal, now);
    }
    if (word == "reset") *this = {};
    return {};
  }
};

}  // namespace

int main() {
  World world;
  for (std::string line; std::getline(std::cin, line);) {
    std::string word;
    std::string argument;
    std::istringstream(line) >> word >> argument;
    std::cout << world.obey(word, argument) << '\n';
  }
}
