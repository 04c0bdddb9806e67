#include "common/wrap_arguments.cc"

#include "fuzz.h"

namespace {

// A byte below the size of this list stands for its entry, so that a short run reaches every
// option.
constexpr std::string_view kPieces[] = {
    "--",
    "--host=",
    "--parent=",
    "--grace=",
    "--timeout=",
    "--max-cpu=",
    "--max-memory=",
    "--spare=",
    "--leftovers=",
    "--stop-order=",
    "--report=",
    "--max-processes=",
    "--own-session",
    "--spare-daemons",
    "--stop-on-term",
    "keep",
    "together",
    "all",
    "1:2:3",
    "4294967296",
    "--kill-signal=",
};

std::vector<std::string> toWords(std::string_view input) {
  std::vector<std::string> words(1);
  for (const char character : input) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte == ' ') {
      words.emplace_back();
    } else {
      words.back() += byte < std::size(kPieces) ? kPieces[byte] : std::string_view(&character, 1);
    }
  }
  return words;
}

}  // namespace

void fuzz(std::string_view input) {
  using namespace procguard;
  const std::vector<std::string> words = toWords(input);
  const auto parsed = parseWrapArguments(words);
  if (const auto* arguments = std::get_if<WrapArguments>(&parsed)) {
    const auto separator = std::find(words.begin(), words.end(), "--");
    REQUIRE(separator != words.end());
    REQUIRE(!arguments->command.empty());
    REQUIRE(arguments->command == std::vector(separator + 1, words.end()));
    REQUIRE(!arguments->host || arguments->host->pid > 0);
    REQUIRE(arguments->run.parent.value_or(1) > 0);
    REQUIRE(arguments->policy.stop.gracePeriod.value_or(os::Milliseconds(0)).count() >= 0);
    REQUIRE(arguments->policy.stop.signal > 0);
  } else {
    REQUIRE(!std::get<std::string>(parsed).empty());
  }

  // Neither a name nor the command can pass for an option.
  const std::string name = "x" + std::string(input);
  std::vector<std::string> line{"--spare=" + name, "--"};
  line.insert(line.end(), words.begin(), words.end());
  const auto plain = std::get<WrapArguments>(parseWrapArguments(line));
  REQUIRE(plain.policy.spare.programs == std::vector{name});
  REQUIRE(plain.command == words && !plain.host && !plain.policy.caps.any());
}
