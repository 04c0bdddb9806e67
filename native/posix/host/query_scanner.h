// Finds where a terminal's output asks it something. It answers nothing, and makes no system call.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace procguard::posix {

struct ScannedOutput {
  // Those that every emulator answers: for its status, cursor, attributes, modes and settings.
  size_t sureQueries = 0;
  // Also for a sequence that only some take for a query.
  bool mayAsk = false;
  // Something visible, outside of escape sequences.
  bool hasText = false;
};

bool answersSureQuery(std::string_view reply);

class QueryScanner {
 public:
  // A sequence may span chunks, and counts for the one in which it ends.
  ScannedOutput scan(std::string_view chunk);

 private:
  enum class State : uint8_t { Text, Escape, Control, String };

  void take(char byte, ScannedOutput& found);
  void endControl(ScannedOutput& found);
  void endString(ScannedOutput& found);

  State state_ = State::Text;
  // The start of the sequence, after its ESC, and its latest byte.
  std::string start_;
  char last_ = 0;
};

}  // namespace procguard::posix
