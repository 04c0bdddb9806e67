#include "os/process_handle.h"

namespace procguard::os {

Status signalProcess(const ProcessRef& process, int signal) {
  const auto handle = ProcessHandle::open(process.pid);
  if (!handle) return handle.error();
  const auto row = (*handle)->read(Detail::Marker);
  if (!row) return row.error();
  if (!sameStart(row->start, process.start)) return Error{kNoSuchProcess, "kill"};
  return (*handle)->signal(signal);
}

}  // namespace procguard::os
