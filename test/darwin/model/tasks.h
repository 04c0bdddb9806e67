// Linux's processes, as the model sees them.
#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct Task {
  int pid = 0, ppid = 0, pgid = 0;
  char state = 0;
  std::string name;
  uint64_t startTicks = 0, cpuTicks = 0, rssPages = 0;
  bool exited = false;

  uint64_t uniqueId() const { return startTicks << 22 | static_cast<uint64_t>(pid); }
  // XNU announces an exit a moment before the process is a zombie that can be waited for.
  bool isZombie() const;
};

std::string procPath(int pid, const char* file);
std::string readFile(const std::string& path);
std::vector<int> numbersIn(const std::string& directory);
std::optional<Task> readTask(int pid);

inline int failWith(int error, int result) {
  errno = error;
  return result;
}
