#include "fuzz.h"
#include "win32/command_line.cc"

namespace {

std::string quote(std::string_view argument) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char character : argument) {
    if (character == '"') quoted.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    quoted += character;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace

void fuzz(std::string_view input) {
  using procguard::win32::splitCommandLine;
  std::vector<std::string> argv = splitCommandLine(input);
  REQUIRE(argv.empty() == input.empty());
  if (argv.empty()) return;

  argv.emplace_back(input);
  std::string line = '"' + argv[0] + '"';
  for (size_t index = 1; index < argv.size(); ++index) line += ' ' + quote(argv[index]);
  REQUIRE(splitCommandLine(line) == argv);
}
