#include "win32/job_meter.h"

#include <psapi.h>

#include <algorithm>

#include "win32/exported.h"
#include "win32/process_queries.h"

namespace procguard::win32 {
namespace {

// What the kernel keeps for the jobs. It includes conhost.exe and, but for the count, the dead.
os::Usage accountOf(const Jobs& jobs) {
  os::Usage account;
  for (const SharedHandle& job : jobs) {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION basic{};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    QueryInformationJobObject(job->get(), JobObjectBasicAccountingInformation, &basic, sizeof basic,
                              nullptr);
    QueryInformationJobObject(job->get(), JobObjectExtendedLimitInformation, &limits, sizeof limits,
                              nullptr);
    const auto cpuTicks = basic.TotalUserTime.QuadPart + basic.TotalKernelTime.QuadPart;
    account.cpuMs += static_cast<double>(cpuTicks) / kTicksPerMs;
    account.processes += basic.ActiveProcesses;
    account.peakMemoryBytes += limits.PeakJobMemoryUsed;
  }
  return account;
}

uint64_t commitOf(const PinnedProcess& member) {
  PROCESS_MEMORY_COUNTERS memory{};
  if (member.handle) K32GetProcessMemoryInfo(member.handle->get(), &memory, sizeof memory);
  return memory.PagefileUsage;
}

bool isOver(uint64_t reached, uint64_t cap) {
  return cap != 0 && reached > cap;
}

}  // namespace

os::Status checkEnforceable(const os::Caps& caps) {
  // Wine's jobs account no time.
  if (caps.cpuMs != 0 && exported<void()>(L"ntdll.dll", "wine_get_version") != nullptr) {
    return os::Error{os::kNotSupported, "resources.cpuMs"};
  }
  return os::Done{};
}

os::Usage JobMeter::read(JobMembers& members) {
  os::Usage usage;
  // What the spared use is not the tree's doing.
  if (auto counted = members.unspared()) {
    for (PinnedProcess& kept : members.sparing().kept()) counted->push_back(std::move(kept));
    usage.processes = counted->size();
    for (const PinnedProcess& member : *counted) usage.memoryBytes += commitOf(member);
  }
  const os::Usage account = accountOf(members.jobs());
  usage.cpuMs = cpuMs_ = std::max(cpuMs_, account.cpuMs);
  usage.peakMemoryBytes = peakMemoryBytes_ =
      std::max({peakMemoryBytes_, account.peakMemoryBytes, usage.memoryBytes});
  return usage;
}

std::optional<os::Excess> JobMeter::check(JobMembers& members, const os::Caps& caps) {
  const os::Usage account = accountOf(members.jobs());
  const auto cpuMs = static_cast<uint64_t>(account.cpuMs);
  if (isOver(cpuMs, caps.cpuMs)) return os::Excess{os::Cap::CpuMs, cpuMs};
  // The account is cheap, and an upper bound where it is kept at all.
  const uint64_t mostBytes = account.peakMemoryBytes != 0 ? account.peakMemoryBytes : UINT64_MAX;
  if (!isOver(account.processes, caps.processes) && !isOver(mostBytes, caps.memoryBytes)) {
    return std::nullopt;
  }
  const os::Usage now = read(members);
  if (isOver(now.processes, caps.processes)) return os::Excess{os::Cap::Processes, now.processes};
  if (!isOver(now.memoryBytes, caps.memoryBytes)) return std::nullopt;
  return os::Excess{os::Cap::MemoryBytes, now.memoryBytes};
}

}  // namespace procguard::win32
