#include "darwin/arguments.h"

#include <sys/sysctl.h>

#include <array>

namespace procguard::darwin {

std::optional<Arguments> readArguments(os::Pid pid) {
  std::array<int, 3> name{CTL_KERN, KERN_PROCARGS2, pid};
  // A buffer that is too small is filled with the wrong end, and the call succeeds. So it gets
  // room to spare, and filling that means that the process has since run exec with more.
  constexpr size_t kSpare = 8;
  for (int attempt = 0; attempt < 3; ++attempt) {
    size_t size = 0;
    if (sysctl(name.data(), name.size(), nullptr, &size, nullptr, 0) != 0) break;
    std::string block(size += kSpare, '\0');
    if (sysctl(name.data(), name.size(), block.data(), &size, nullptr, 0) != 0) break;
    if (size < block.size()) return parseArgumentBlock({block.data(), size});
  }
  return std::nullopt;
}

}  // namespace procguard::darwin
