// A start marker as an identity spells it.
#pragma once

#include <string>
#include <string_view>

#include "os/process.h"

namespace procguard {

// "<start time>" or "<start time>-<unique id>".
std::string formatMarker(const os::StartMarker& start);
// Any other text gives a marker that matches no process.
os::StartMarker parseMarker(std::string_view text);

}  // namespace procguard
