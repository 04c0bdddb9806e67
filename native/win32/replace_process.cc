#include "os/replace_process.h"

#include "win32/errors.h"

namespace procguard::os {

Error replaceProcess(const std::vector<std::string>&, bool) {
  return {win32::kNotImplemented, "execve"};
}

}  // namespace procguard::os
