#include <cstdlib>
#include <string>

#include "os/features.h"

namespace procguard::os {
namespace {
// So that the first call is made at load, on the thread that runs JavaScript.
[[maybe_unused]] const std::string& kReadAtLoad = disabledMechanisms();
}  // namespace

const std::string& disabledMechanisms() {
  static const std::string& list = *[] {
    const char* value = std::getenv("PROCGUARD_DISABLE");
    return new std::string(value == nullptr ? "" : value);
  }();
  return list;
}

bool isDisabled(std::string_view mechanism) {
  const std::string& list = disabledMechanisms();
  return !list.empty() &&
         ("," + list + ",").find("," + std::string(mechanism) + ",") != std::string::npos;
}

}  // namespace procguard::os
