// Judges made-up members. Each line of input is a case of fate.test.mjs, with tabs between its
// fields.
#include <algorithm>
#include <iostream>
#include <sstream>

#include "policy/fate.h"

namespace {

using namespace procguard;

struct MadeUp final : policy::Suspect {
  std::string listedName, traits, variable;
  std::vector<std::string> words;
  mutable int reads = 0;

  bool has(char trait) const { return traits.find(trait) != std::string::npos; }
  bool reading(bool answer) const { return ++reads > 0 && answer; }

  std::string_view name() const override { return listedName; }
  bool runs(const std::string& program) const override { return reading(program == listedName); }
  bool hasVariable(std::string_view entry) const override { return reading(entry == variable); }
  bool listensOnPath() const override { return reading(has('l')); }
  bool ignoresHangUp() const override { return reading(has('i')); }

  std::optional<std::vector<std::string>> arguments() const override {
    return reading(has('?')) ? std::nullopt : std::optional(words);
  }

  policy::Detachment detachment() const override {
    using enum policy::Detachment;
    return reading(has('d')) ? Whole : has('s') ? Serving : has('w') ? Windowed : None;
  }
};

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    MadeUp member;
    for (std::string* field : {&member.listedName, &member.traits, &member.variable})
      std::getline(fields, *field, '\t');
    for (std::string word; std::getline(fields, word, '\t');) member.words.push_back(word);
    os::Spare spare{.shared = !member.has('N'), .daemons = member.has('D')};
    if (member.has('P')) spare.programs = {"named"};
    const auto fate = policy::fateOf(member, spare, {member.has('K'), member.has('H')});
    std::cout << static_cast<int>(fate) << ' ' << member.reads << ' '
              << policy::mayBeSpared(member.listedName, spare) << '\n';
  }
}
