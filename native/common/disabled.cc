#include <cstdlib>
#include <string>

#include "os/features.h"

namespace procguard::os {

bool isDisabled(std::string_view mechanism) {
  static const std::string& list = *[] {
    const char* value = std::getenv("PROCGUARD_DISABLE");
    return new std::string(value == nullptr ? "" : value);
  }();
  return !list.empty() &&
         ("," + list + ",").find("," + std::string(mechanism) + ",") != std::string::npos;
}

}  // namespace procguard::os
