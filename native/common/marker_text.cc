#include "common/marker_text.h"

#include <charconv>

namespace procguard {

std::string formatMarker(const os::StartMarker& start) {
  std::string text = std::to_string(start.startTime);
  if (start.uniqueId != 0) text += '-' + std::to_string(start.uniqueId);
  return text;
}

os::StartMarker parseMarker(std::string_view text) {
  os::StartMarker start;
  const char* end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, start.startTime).ptr;
  if (rest != end) std::from_chars(rest + 1, end, start.uniqueId);
  return formatMarker(start) == text ? start : os::StartMarker{};
}

}  // namespace procguard
