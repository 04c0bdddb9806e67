#include "win32/command_line.h"

#include <algorithm>

namespace procguard::win32 {
namespace {

bool isBlank(char c) {
  return c == ' ' || c == '\t';
}

size_t takeRun(std::string_view& rest, std::string_view characters) {
  const size_t count = std::min(rest.find_first_not_of(characters), rest.size());
  rest.remove_prefix(count);
  return count;
}

// A path cannot hold a quote, so nothing escapes one here.
std::string takeProgram(std::string_view& rest) {
  std::string program;
  for (bool quoted = false; !rest.empty() && (quoted || !isBlank(rest[0])); rest.remove_prefix(1)) {
    if (rest[0] == '"') {
      quoted = !quoted;
    } else {
      program += rest[0];
    }
  }
  return program;
}

// Before a quote each pair stands for one backslash, and an odd one makes the quote literal.
void takeBackslashes(std::string_view& rest, std::string& argument) {
  const size_t count = takeRun(rest, "\\");
  const bool beforeQuote = rest.starts_with('"');
  argument.append(beforeQuote ? count / 2 : count, '\\');
  if (beforeQuote && count % 2 == 1) {
    argument += '"';
    rest.remove_prefix(1);
  }
}

std::string takeArgument(std::string_view& rest) {
  std::string argument;
  bool quoted = false;
  while (!rest.empty() && (quoted || !isBlank(rest[0]))) {
    if (rest[0] == '\\') {
      takeBackslashes(rest, argument);
    } else if (quoted && rest.starts_with("\"\"")) {
      argument += '"';
      rest.remove_prefix(2);
    } else if (rest[0] == '"') {
      quoted = !quoted;
      rest.remove_prefix(1);
    } else {
      argument += rest[0];
      rest.remove_prefix(1);
    }
  }
  return argument;
}

}  // namespace

std::vector<std::string> splitCommandLine(std::string_view line) {
  std::vector<std::string> argv;
  while (!line.empty()) {
    argv.push_back(argv.empty() ? takeProgram(line) : takeArgument(line));
    takeRun(line, " \t");
  }
  return argv;
}

}  // namespace procguard::win32
