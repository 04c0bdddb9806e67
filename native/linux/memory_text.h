// Parsers for what /proc says of a process's memory. They are pure and accept any bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace procguard::procfs {

// From `status`, in bytes.
struct Sizes {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  // The parts of `resident`, since Linux 4.5.
  uint64_t anonymous = 0;
  uint64_t shared = 0;
  uint64_t file = 0;

  void takeLine(std::string_view line);
};

// From `smaps_rollup`, or from the lines below one heading of `smaps`. In bytes.
struct Pages {
  uint64_t resident = 0;
  uint64_t anonymous = 0;
  uint64_t privateDirty = 0;
  uint64_t lazilyFreed = 0;
  uint64_t share = 0;
  // The parts of `share`, which only the summary has, since Linux 5.3.
  std::optional<uint64_t> anonymousShare;
  uint64_t sharedShare = 0;

  void takeLine(std::string_view line);
  // For one mapping. It is exact if all pages are anonymous, or none, or none is shared.
  uint64_t leastAnonymousShare() const;
};

// The major number in the upper half.
using Device = uint64_t;

// A heading of `smaps`.
struct Mapping {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
  Device device = 0;
  uint64_t inode = 0;
  // Of the kernel's own tmpfs, which no table of mounts lists.
  bool isSegment = false;
};

std::optional<Mapping> parseMapping(std::string_view line);

// From a line of `mountinfo`. Empty for any other file system.
std::optional<Device> parseTmpfsDevice(std::string_view line);

}  // namespace procguard::procfs
