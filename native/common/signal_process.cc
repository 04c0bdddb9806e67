#include "os/process_handle.h"

namespace procguard::os {

Result<std::unique_ptr<ProcessHandle>> openVerified(const ProcessRef& process) {
  auto handle = ProcessHandle::open(process.pid);
  if (!handle) return handle;
  StartMarker start{.uniqueId = process.start.uniqueId == 0 ? 0 : (*handle)->uniqueId()};
  if (start.uniqueId == 0) {
    const auto row = (*handle)->read(Detail::Marker);
    if (!row) return row.error();
    start = row->start;
  }
  if (!sameStart(start, process.start)) return Error{kNoSuchProcess, "kill"};
  return handle;
}

Status signalProcess(const ProcessRef& process, int signal) {
  const auto handle = openVerified(process);
  return handle ? (*handle)->signal(signal) : handle.error();
}

}  // namespace procguard::os
