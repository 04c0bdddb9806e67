#include "policy/fate.h"

#include <algorithm>
#include <set>

#include "policy/shared_programs.h"

namespace procguard::policy {
namespace {

using Words = std::set<std::string, std::less<>>;

template <typename Test>
bool anyPiece(std::string_view list, char divider, Test test) {
  for (size_t from = 0; from < list.size();) {
    const size_t to = std::min(list.find(divider, from), list.size());
    if (test(list.substr(from, to - from))) return true;
    from = to + 1;
  }
  return false;
}

std::string inLowerCase(std::string_view name) {
  std::string lower(name);
  for (char& each : lower) each = each >= 'A' && each <= 'Z' ? static_cast<char>(each + 32) : each;
  return lower;
}

bool isCalled(std::string_view name, const SharedProgram& program) {
  const std::string_view stem = name.ends_with(".exe") ? name.substr(0, name.size() - 4) : name;
  return anyPiece(program.names, '|', [&](std::string_view known) {
    if (known.ends_with('*')) return name.starts_with(known.substr(0, known.size() - 1));
    return known == stem || os::isNameOf(name, known);
  });
}

// An option counts with one dash or two, and any value.
std::string toWord(std::string_view argument) {
  if (!argument.starts_with('-')) return std::string(argument);
  return (argument.starts_with("--") ? "" : "-") +
         std::string(argument.substr(0, argument.find('=')));
}

// A title takes the place of the first argument, and joins them all with spaces.
Words toWords(const std::vector<std::string>& arguments, bool onlySubcommand) {
  Words words;
  for (size_t place = 0; place < arguments.size(); ++place) {
    if (onlySubcommand && place != 1 && !arguments[place].starts_with('-')) continue;
    anyPiece(arguments[place], place == 0 ? ' ' : '\0', [&](std::string_view argument) {
      words.insert(toWord(argument));
      return false;
    });
  }
  return words;
}

bool hasAlternative(const Words& words, std::string_view alternatives) {
  return anyPiece(alternatives, '|', [&](std::string_view all) {
    return !anyPiece(all, ' ', [&](std::string_view word) { return !words.contains(word); });
  });
}

bool fitsArguments(const SharedProgram& program, const std::vector<std::string>& arguments) {
  const Words words = toWords(arguments, (program.conditions & kSubcommand) != 0);
  if ((program.conditions & kByHand) != 0 && hasAlternative(words, kAutomation)) return false;
  return program.arguments.empty() || hasAlternative(words, program.arguments);
}

Fate fateAs(const SharedProgram& program, const Suspect& member) {
  const auto needs = [&](Condition condition) { return (program.conditions & condition) != 0; };
  if (needs(kByHand) || !program.arguments.empty()) {
    const auto arguments = member.arguments();
    if (!arguments) return Fate::Unsettled;
    if (!fitsArguments(program, *arguments)) return Fate::Ends;
  }
  const auto isSet = [&](std::string_view variable) { return member.hasVariable(variable); };
  if (needs(kByHand) && anyPiece(kAutomationVariables, '|', isSet)) return Fate::Ends;
  if (needs(kMaster) && !member.listensOnPath()) return Fate::Ends;
  const Detachment enough = needs(kByHand) ? Detachment::Windowed : Detachment::Serving;
  if (needs(kDaemon) && member.detachment() < enough) return Fate::Unsettled;
  if (needs(kMaster)) return Fate::SparedWithCarriers;
  return needs(kDaemon) || program.role == Role::Launcher ? Fate::Spared : Fate::SparedForNow;
}

Fate fateAsShared(const Suspect& member) {
  const std::string name = inLowerCase(member.name());
  Fate fate = Fate::Ends;
  for (const SharedProgram& program : kSharedPrograms) {
    if (isCalled(name, program)) fate = std::max(fate, fateAs(program, member));
  }
  return fate;
}

}  // namespace

Fate fateOf(const Suspect& member, const os::Spare& spare, Keeping keeping) {
  const Fate asShared = spare.shared ? fateAsShared(member) : Fate::Ends;
  if (asShared >= Fate::Spared) return asShared;
  if (spare.stewards && isSteward(member)) return Fate::Spared;
  const auto isRun = [&](const std::string& program) { return member.runs(program); };
  if (spare.everyone || std::ranges::any_of(spare.programs, isRun)) return Fate::Spared;
  const auto detachment = spare.daemons || keeping.daemons ? member.detachment() : Detachment::None;
  // The pipes of one that is spared would close with the host.
  if (spare.daemons && detachment == Detachment::Whole) return Fate::Spared;
  if (asShared == Fate::SparedForNow) return asShared;
  if (keeping.daemons && detachment >= Detachment::Serving) return Fate::Kept;
  if (keeping.nohup && member.ignoresHangUp()) return Fate::Kept;
  return spare.isWider() ? Fate::Unsettled : asShared;
}

bool isKeeper(std::string_view name) {
  return isCalled(inLowerCase(name), {kKeeperName});
}

bool isSteward(const Suspect& member) {
  const auto arguments = isKeeper(member.name()) ? member.arguments() : std::nullopt;
  return arguments && arguments->size() == 2 && arguments->back() == kStewardsArgument;
}

bool mayBeSpared(std::string_view name, const os::Spare& spare) {
  const std::string lower = inLowerCase(name);
  const auto isIt = [&](const SharedProgram& program) { return isCalled(lower, program); };
  return spare.isWider() || (spare.stewards && isKeeper(name)) ||
         (spare.shared && std::ranges::any_of(kSharedPrograms, isIt));
}

bool isLauncher(const std::vector<std::string>& command) {
  const std::string name = command.empty() ? "" : inLowerCase(command.front());
  return std::ranges::any_of(kSharedPrograms, [&](const SharedProgram& program) {
    return program.role == Role::Launcher && isCalled(name, program) &&
           fitsArguments(program, command);
  });
}

}  // namespace procguard::policy
