// What is known about one process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace procguard::os {

using Pid = int32_t;

// Tells apart the processes that have held one pid during one boot. Zero means "not known".
struct StartMarker {
  // Never moves with the wall clock, and a child's is never below its parent's.
  uint64_t startTime = 0;
  // The kernel's never-reused id, where it has one.
  uint64_t uniqueId = 0;
};

inline bool sameStart(const StartMarker& a, const StartMarker& b) {
  if (a.uniqueId != 0 && b.uniqueId != 0) return a.uniqueId == b.uniqueId;
  return a.startTime != 0 && a.startTime == b.startTime;
}

// A pid that may be kept across time.
struct ProcessRef {
  Pid pid = 0;
  StartMarker start;
};

// Zombie means that every thread has ended.
enum class ProcessState : uint8_t { Unknown, Running, Sleeping, Stopped, Zombie };

// Whether a process that is listed under `name`, which the kernel cuts short, was started as that.
inline bool isNameOf(std::string_view name, std::string_view program) {
  constexpr size_t kShortestCutName = 15;
  return name.size() >= kShortestCutName ? program.starts_with(name) : program == name;
}

struct Image {
  // Where the file is now, as the OS reports it.
  std::string path;
  // Names the file whatever its path (device and inode). Empty if unknown.
  std::string fileId;
};

// How much to read. Each level includes those above it.
enum class Detail : uint8_t {
  Basic,     // Everything that one cheap read gives. `start.uniqueId` may be left zero.
  Marker,    // The whole start marker.
  Identity,  // `image` and `user`.
  Full,      // `argv`.
};

// A field that could not be read is empty, never guessed. Text is the OS's bytes (UTF-8 on
// Windows).
struct ProcessRow {
  Pid pid = 0;
  Pid ppid = 0;
  // The parent's unique id, where the OS keeps it after the parent is gone. Otherwise zero.
  uint64_t parentUniqueId = 0;
  std::optional<Pid> pgid;
  std::optional<Pid> sid;
  std::string name;
  ProcessState state = ProcessState::Unknown;
  StartMarker start;
  std::optional<double> startedAtMs;
  std::optional<uint64_t> rssBytes;
  std::optional<double> cpuMs;
  std::optional<Image> image;
  // The effective uid in decimal, or a SID on Windows.
  std::optional<std::string> user;
  std::optional<std::vector<std::string>> argv;

  ProcessRef ref() const { return {pid, start}; }
};

}  // namespace procguard::os
