#include "posix/kernel/origins.h"

#include <unistd.h>

#include <cstdlib>

#include "linux/proc_files.h"
#include "linux/process_reader.h"
#include "os/process_table.h"

namespace procguard::posix {

os::Result<std::vector<Sighting>> listStartedSince(uint64_t startTime) {
  auto table = os::listProcesses(os::Detail::Basic);
  if (!table) return table.error();
  std::vector<Sighting> sightings;
  for (os::ProcessRow& row : *table) {
    if (row.start.startTime >= startTime) sightings.push_back({std::move(row)});
  }
  return sightings;
}

os::Result<std::vector<os::ProcessRow>> listGroupAndInit(os::Pid group) {
  const auto reader = procfs::ProcessReader::open();
  if (!reader) return reader.error();
  const auto pids = procfs::listPids();
  if (!pids) return pids.error();
  std::vector<os::ProcessRow> rows;
  for (const os::Pid pid : *pids) {
    // Far cheaper than reading it. Whoever cannot be asked is read.
    const os::Pid itsGroup = getpgid(pid);
    if (itsGroup >= 0 && itsGroup != group && pid != 1) continue;
    if (const auto read = reader->readInto(rows, pid, os::Detail::Basic); !read)
      return read.error();
  }
  return rows;
}

std::optional<bool> findInEnvironment(os::Pid pid, std::string_view entry) {
  if (!procfs::checkMount()) return std::nullopt;
  const auto text = procfs::readWhole(procfs::Path("/proc/", pid, "/environ").get());
  if (!text || text->empty()) return std::nullopt;
  return procfs::hasEntry(*text, entry);
}

uint64_t pipeAt(os::Pid pid, int descriptor) {
  // Following the link would touch the file, which may be on a mount that hangs.
  std::array<char, 32> link{};
  const procfs::Path path("/proc/", pid, "/fd/", descriptor);
  if (!procfs::checkMount() || readlink(path.get(), link.data(), link.size() - 1) < 0) return 0;
  constexpr std::string_view kPrefix = "pipe:[";
  if (!std::string_view(link.data()).starts_with(kPrefix)) return 0;
  return std::strtoull(&link[kPrefix.size()], nullptr, 10);
}

// A member may move to another cgroup, so that proves nothing.
bool isOfAnotherService(os::Pid) {
  return false;
}

}  // namespace procguard::posix
