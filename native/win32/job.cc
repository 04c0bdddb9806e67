#include "win32/job.h"

#include <algorithm>
#include <map>
#include <set>

#include "os/process_table.h"
#include "win32/errors.h"
#include "win32/process_queries.h"
#include "win32/signals.h"
#include "win32/text.h"

namespace procguard::win32 {
namespace {

constexpr int kMostRounds = 16;

// Breaking away is never allowed: some shells ask for it on every spawn.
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

bool isConsoleHost(const std::wstring& image) {
  wchar_t system[MAX_PATH] = L"";
  GetSystemDirectoryW(system, MAX_PATH);
  return equalsIgnoringCase(image, std::wstring(system) + L"\\conhost.exe");
}

class Census {
 public:
  explicit Census(const Jobs& jobs) : jobs_(jobs) {}

  // A listed member may start another and exit before we look at it. So an empty result counts
  // only once a listing has nobody new in it.
  os::Result<std::vector<PinnedProcess>> take() {
    for (int round = 0; round < kMostRounds; ++round) {
      std::set<os::Pid> pids;
      for (const SharedHandle& job : jobs_) {
        if (const auto listed = addPids(job->get(), pids); !listed) return listed.error();
      }
      std::erase_if(pids, [&](os::Pid pid) { return dismissed_.contains(pid); });
      for (const os::Pid pid : pids) examine(pid);
      if (pids.empty() || !live_.empty()) return std::move(live_);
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
    const HANDLE handle = process->get();
    const std::wstring image = imagePath(handle);
    if (isSignaled(handle) || !contains(jobs_, handle) || isConsoleHost(image)) {
      dismissed_.emplace(pid, std::move(*process));
    } else {
      live_.push_back({refOf(handle), fileName(image), share(std::move(*process))});
    }
  }

  const Jobs& jobs_;
  std::vector<PinnedProcess> live_;
  // Held open, so that a new member cannot get one of these pids.
  std::map<os::Pid, Handle> dismissed_;
};

}  // namespace

os::Result<SharedHandle> createJob() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  if (!job) return lastError("CreateJobObjectW");
  if (!setLimits(job.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)) {
    return lastError("SetInformationJobObject");
  }
  return share(std::move(job));
}

void disarm(const Jobs& jobs) {
  for (const SharedHandle& job : jobs) setLimits(job->get(), 0);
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

os::Result<std::vector<PinnedProcess>> liveMembers(const Jobs& jobs) {
  return Census(jobs).take();
}

}  // namespace procguard::win32
