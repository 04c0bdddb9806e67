#include "common/wrap_arguments.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "common/parse_number.h"

namespace procguard {
namespace {

template <typename Number>
bool readPositive(std::string_view text, Number& number) {
  return text::parseNumber(text, number) && number > 0;
}

bool readMilliseconds(std::string_view text, os::Milliseconds& duration) {
  uint32_t count = 0;
  if (!text::parseNumber(text, count)) return false;
  duration = os::Milliseconds(count);
  return true;
}

// `names` are in the order of the enumerators.
template <typename Enum>
bool readChoice(std::string_view text, std::initializer_list<std::string_view> names,
                Enum& choice) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) return false;
  choice = static_cast<Enum>(found - names.begin());
  return true;
}

bool readHost(std::string_view text, os::ProcessRef& host) {
  const size_t first = text.find(':');
  const size_t last = text.rfind(':');
  return first != last && readPositive(text.substr(0, first), host.pid) &&
         text::parseNumber(text.substr(first + 1, last - first - 1), host.start.startTime) &&
         text::parseNumber(text.substr(last + 1), host.start.uniqueId);
}

bool readOption(std::string_view name, std::string_view value, WrapArguments& into) {
  os::TreePolicy& policy = into.policy;
  if (name == "--host") return readHost(value, into.host.emplace());
  if (name == "--parent") return readPositive(value, into.run.parent.emplace());
  if (name == "--grace") return readMilliseconds(value, policy.stop.gracePeriod.emplace());
  if (name == "--kill-signal") return readPositive(value, policy.stop.signal);
  if (name == "--timeout") return readMilliseconds(value, policy.deadlines.total);
  if (name == "--max-memory") return readPositive(value, policy.caps.memoryBytes);
  if (name == "--max-processes") return readPositive(value, policy.caps.processes);
  if (name == "--max-cpu") return readPositive(value, policy.caps.cpuMs);
  if (name == "--spare") return !policy.spare.programs.emplace_back(value).empty();
  if (name == "--leftovers")
    return readChoice(value, {"stop", "keep", "release", "keep-daemons"}, policy.leftovers);
  if (name == "--report") return readChoice(value, {"nothing", "caps", "all"}, into.reporting);
  return name == "--stop-order" &&
         readChoice(value, {"parents-first", "together"}, policy.stop.order);
}

bool readWrapWord(std::string_view word, WrapArguments& into) {
  if (word == "--spare-daemons") return into.policy.spare.daemons = true;
  if (word == "--spare-everyone") return into.policy.spare.everyone = true;
  if (word == "--own-session") return into.run.ownSession = true;
  if (word == "--stop-on-term") return into.run.stopOnTerm = true;
  if (word == "--no-spare-shared") {
    into.policy.spare.shared = false;
    return true;
  }
  const size_t equals = word.find('=');
  return equals != std::string_view::npos &&
         readOption(word.substr(0, equals), word.substr(equals + 1), into);
}

}  // namespace

std::variant<WrapArguments, std::string> parseWrapArguments(std::span<const std::string> words) {
  WrapArguments arguments;
  os::TreePolicy& policy = arguments.policy;
  policy.leftovers = os::Leftovers::Stop;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    if (!readWrapWord(*word, arguments)) {
      return "\"" + *word + "\" did not come from this version of wrap()";
    }
  }
  if (words.end() - word < 2) return "the command is missing";
  if (os::keepsSome(policy.leftovers) && !arguments.host) {
    return "leftovers cannot be kept: there is no process to keep them for";
  }
  arguments.command.assign(word + 1, words.end());
  policy.deadlines.endWithLeader = true;
  return arguments;
}

}  // namespace procguard
