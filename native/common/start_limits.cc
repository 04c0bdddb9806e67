#include "os/start_limits.h"

#include <cstdlib>

#include "common/parse_number.h"

namespace procguard::os {
namespace {

// Other threads must not call getenv, which races with writes to `process.env`.
[[maybe_unused]] const StartLimits& kLimitsAtLoad = startLimits();

StartLimits parseStartLimits(std::string_view setting) {
  const size_t comma = setting.find(',');
  int shortest = 0;
  int longest = 0;
  const bool isValid =
      comma != std::string_view::npos && text::parseNumber(setting.substr(0, comma), shortest) &&
      text::parseNumber(setting.substr(comma + 1), longest) && shortest > 0 && shortest <= longest;
  return isValid ? StartLimits{Milliseconds(shortest), Milliseconds(longest)} : StartLimits{};
}

}  // namespace

const StartLimits& startLimits() {
  static const StartLimits limits = [] {
    const char* setting = std::getenv("PROCGUARD_START_LIMITS");
    return parseStartLimits(setting == nullptr ? "" : setting);
  }();
  return limits;
}

}  // namespace procguard::os
