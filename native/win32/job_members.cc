#include "win32/job_members.h"

#include <set>

#include "win32/enclose.h"
#include "win32/paths.h"
#include "win32/process_queries.h"
#include "win32/signals.h"

namespace procguard::win32 {
namespace {

constexpr int kMostTerminatingRounds = 16;

bool terminateOne(const os::ProcessRef& member) {
  const auto process = openProcess(member, PROCESS_TERMINATE);
  if (!process) return process.error().code == os::kNoSuchProcess;
  // This fails for a process that is already ending.
  TerminateProcess(process->get(), kTerminatedCode);
  return true;
}

}  // namespace

JobMembers::JobMembers(Jobs jobs, const PinnedProcess& leader, const os::Spare& spare)
    : jobs_(std::move(jobs)), sparing_(spare, leader) {
  notePackaged(leader);
}

os::Result<PinnedProcesses> JobMembers::live() {
  auto listed = liveMembers(jobs_);
  if (!listed) return listed;
  for (const PinnedProcess& member : *listed) notePackaged(member);
  const size_t jobsBefore = jobs_.size();
  std::erase_if(packaged_, [&](const auto& entry) {
    const bool hadExited = !entry.second.isRunning();
    encloseDescendants(entry.second, jobs_);
    return hadExited;
  });
  return jobs_.size() == jobsBefore ? listed : liveMembers(jobs_);
}

os::Result<PinnedProcesses> JobMembers::unspared() {
  auto listed = live();
  if (!listed) return listed;
  return sparing_.sift(std::move(*listed));
}

PinnedProcesses JobMembers::staying() const {
  PinnedProcesses all = sparing_.spared();
  for (PinnedProcess& member : sparing_.kept()) all.push_back(std::move(member));
  return all;
}

void JobMembers::terminateUnspared() {
  if (terminateOneByOne()) {
    if (sparing_.kept().empty()) disarm(jobs_);
    return;
  }
  // Leaving nothing behind comes before sparing.
  sparing_ = {};
  terminate(jobs_);
}

void JobMembers::letGo() {
  dissolve(jobs_);
  jobs_.clear();
  packaged_.clear();
}

void JobMembers::close() {
  if (staying().empty()) jobs_.clear();
  letGo();
  sparing_ = {};
}

void JobMembers::notePackaged(const PinnedProcess& member) {
  if (!isPackaged(member.image)) return;
  packaged_.emplace(member.key(), member);
  mayHaveLeaked_ = true;
}

// False if nobody stays, or if the rest cannot be ended this way.
bool JobMembers::terminateOneByOne() {
  std::set<PinnedProcess::Key> terminated;
  for (int round = 0; round < kMostTerminatingRounds; ++round) {
    const auto rest = unspared();
    if (!rest || staying().empty()) return false;
    const size_t before = terminated.size();
    for (const PinnedProcess& member : *rest) {
      if (terminated.insert(member.key()).second && !terminateOne(member.process)) return false;
    }
    if (terminated.size() == before) return true;
  }
  return false;
}

}  // namespace procguard::win32
