// Reads what /proc has on the memory of a process, through one of its live threads.
#pragma once

#include <map>
#include <utility>

#include "linux/memory_text.h"
#include "posix/kernel/process_usage.h"

namespace procguard::procfs {

// Anybody may read these.
os::Result<Sizes> readSizes(os::Pid pid, os::Pid thread);

os::Result<posix::MemoryShare> readShare(os::Pid pid, os::Pid thread);

// Pages of shared memory, each known by its file and its place in that.
class SharedPages {
 public:
  void addThoseOf(os::Pid pid, os::Pid thread);
  uint64_t bytes() const;

 private:
  struct File {
    // A bit for each page, by the page's number divided by 64.
    std::map<uint64_t, uint64_t> located;
    // The most that one mapping had, which is all that is known of those that were not searched.
    uint64_t leastBytes = 0;
  };

  static void locate(int pagemap, const Mapping& mapping, File& file);

  std::map<std::pair<Device, uint64_t>, File> files_;
};

}  // namespace procguard::procfs
