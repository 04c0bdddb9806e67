#include "os/process_facts.h"

#include "win32/process_queries.h"

namespace procguard::os {

// Windows counts what a process writes to files and to pipes as one.
ProcessFacts readFacts(const ProcessRef& process, const FactQuery& query) {
  const auto handle = win32::openProcess(process);
  if (!handle) return {.isDying = handle.error().code == kNoSuchProcess};
  const auto row = win32::describe(handle->get(), Detail::Basic);
  if (!row) return {};
  IO_COUNTERS io{};
  GetProcessIoCounters(handle->get(), &io);
  const std::chrono::duration<double, std::milli> cpu(row->cpuMs.value_or(0));
  return {.isDying = row->state == ProcessState::Zombie,
          .cpu = std::chrono::duration_cast<std::chrono::nanoseconds>(cpu),
          .storedBytes = io.WriteTransferCount,
          .printedBytes = query.wantsPrinted ? io.WriteTransferCount : 0};
}

}  // namespace procguard::os
