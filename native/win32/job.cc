#include "win32/job.h"

#include <algorithm>
#include <map>
#include <set>

#include "os/process_table.h"
#include "win32/errors.h"
#include "win32/paths.h"
#include "win32/process_internals.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

constexpr int kMostRounds = 16;

bool setLimits(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  // As under libuv, a crash ends the process rather than waiting behind a dialog.
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  return SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

os::Status addPids(HANDLE job, std::set<os::Pid>& pids) {
  for (size_t capacity = 64;; capacity *= 4) {
    std::vector<ULONG_PTR> buffer(capacity);
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(buffer.data());
    const auto bytes = static_cast<DWORD>(capacity * sizeof(ULONG_PTR));
    if (QueryInformationJobObject(job, JobObjectBasicProcessIdList, list, bytes, nullptr)) {
      const ULONG_PTR* listed = list->ProcessIdList;
      for (DWORD i = 0; i < list->NumberOfProcessIdsInList; ++i) {
        pids.insert(static_cast<os::Pid>(listed[i]));
      }
      return os::Done{};
    }
    if (GetLastError() != ERROR_MORE_DATA) return lastError("QueryInformationJobObject");
  }
}

class Census {
 public:
  explicit Census(const Jobs& jobs) : jobs_(jobs) {}

  // A listed member may start another and exit before we look at it. So an empty result counts
  // only once a listing has nobody new in it.
  os::Result<PinnedProcesses> take() {
    for (int round = 0; round < kMostRounds; ++round) {
      std::set<os::Pid> pids;
      for (const SharedHandle& job : jobs_) {
        if (const auto listed = addPids(job->get(), pids); !listed) return listed.error();
      }
      std::erase_if(pids, [&](os::Pid pid) { return dismissed_.contains(pid); });
      for (const os::Pid pid : pids) examine(pid);
      if (pids.empty() || !live_.empty()) return withConsoles();
    }
    return os::Error{kTryAgain, "QueryInformationJobObject"};
  }

 private:
  void examine(os::Pid pid) {
    auto process = openProcess(pid);
    if (!process) {
      const auto row = os::readProcess(pid, os::Detail::Marker);
      if (row && row->state != os::ProcessState::Zombie) live_.push_back({row->ref(), row->name});
      return;
    }
    PinnedProcess member = pin(share(std::move(*process)));
    const bool isLive = member.isRunning() && contains(jobs_, member.handle->get());
    const bool isConsoleHost = isSystemProgram(member.image, L"conhost.exe");
    if (!isLive || isConsoleHost) dismissed_.emplace(pid, member.handle);
    if (isLive) (isConsoleHost ? consoleHosts_ : live_).push_back(std::move(member));
  }

  // A conhost.exe is the child of the process that its console was made for.
  PinnedProcesses withConsoles() {
    for (PinnedProcess& member : live_) {
      member.hasOwnConsole = std::ranges::any_of(
          consoleHosts_, [&](const PinnedProcess& host) { return host.isChildOf(member); });
    }
    return std::move(live_);
  }

  const Jobs& jobs_;
  PinnedProcesses live_;
  PinnedProcesses consoleHosts_;
  // Held open, so that a new member cannot get one of these pids.
  std::map<os::Pid, SharedHandle> dismissed_;
};

}  // namespace

os::Result<SharedHandle> createJob() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  if (!job) return lastError("CreateJobObjectW");
  // Breaking away is not allowed: some shells ask for it on every spawn.
  if (!setLimits(job.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)) {
    return lastError("SetInformationJobObject");
  }
  return share(std::move(job));
}

void disarm(const Jobs& jobs) {
  for (const SharedHandle& job : jobs) setLimits(job->get(), 0);
}

// Otherwise a start that asks to break away would fail for good, and a job that encloses ours, such
// as libuv's in an adopted Node, would hold on to daemons that it means to let go.
void dissolve(const Jobs& jobs) {
  for (const SharedHandle& job : jobs) {
    setLimits(job->get(), JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
  }
}

void terminate(const Jobs& jobs) {
  for (const SharedHandle& job : jobs) TerminateJobObject(job->get(), kTerminatedCode);
}

bool contains(const Jobs& jobs, HANDLE process) {
  return std::ranges::any_of(jobs, [&](const SharedHandle& job) {
    BOOL inside = FALSE;
    if (IsProcessInJob(process, job->get(), &inside)) return inside != FALSE;
    // Wine wants more access for that. The list is as good, since the handle pins the pid.
    std::set<os::Pid> pids;
    return addPids(job->get(), pids) && pids.contains(static_cast<os::Pid>(GetProcessId(process)));
  });
}

bool PinnedProcess::isChildOf(const PinnedProcess& parent) const {
  return handle && parent.process.start.startTime <= process.start.startTime &&
         recordedParent(handle->get()) == parent.process.pid;
}

PinnedProcess pin(SharedHandle process) {
  const std::wstring image = imagePath(process->get());
  return {refOf(process->get()), fileName(image), image, std::move(process)};
}

os::Result<PinnedProcesses> liveMembers(const Jobs& jobs) {
  return Census(jobs).take();
}

}  // namespace procguard::win32
