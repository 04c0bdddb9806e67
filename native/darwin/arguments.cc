#include "darwin/arguments.h"

#include <sys/sysctl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace procguard::darwin {
namespace {

// On the process's stack the path follows "executable_path=", which is 16 bytes long and which the
// kernel cuts off, and is padded to the size of a pointer.
constexpr size_t kPathAlignment = 8;

// The layout is argc, the path given to exec, padding, then argv and the environment. Counting the
// padding, rather than skipping zeros, keeps an empty argv[0].
std::optional<Arguments> parse(std::string_view block) {
  int count = 0;
  if (block.size() < sizeof count) return std::nullopt;
  std::memcpy(&count, block.data(), sizeof count);
  block.remove_prefix(sizeof count);
  const size_t pathSize = block.find('\0');
  if (pathSize == std::string_view::npos) return std::nullopt;
  const size_t padded = (pathSize / kPathAlignment + 1) * kPathAlignment;
  block.remove_prefix(std::min({padded, block.find_first_not_of('\0', pathSize), block.size()}));

  Arguments arguments;
  for (size_t end = 0; (end = block.find('\0')) != std::string_view::npos; --count) {
    if (count > 0) arguments.argv.emplace_back(block.substr(0, end));
    if (count <= 0 && end > 0) arguments.environment.emplace_back(block.substr(0, end));
    block.remove_prefix(end + 1);
  }
  return arguments;
}

}  // namespace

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
    if (size < block.size()) return parse({block.data(), size});
  }
  return std::nullopt;
}

}  // namespace procguard::darwin
