#include <algorithm>
#include <set>

#include "os/process_table.h"
#include "os/tree.h"
#include "win32/errors.h"
#include "win32/job_tree.h"
#include "win32/process_queries.h"

namespace procguard::os {
namespace {

constexpr DWORD kJoinAccess = PROCESS_SET_QUOTA | PROCESS_TERMINATE;
constexpr int kMostRounds = 32;

// Jobs nest only as a tree, and these processes may already be in unrelated ones (each Node has its
// own). So each gets a job to itself, which its later descendants are born into.
Status enclose(HANDLE process, win32::Jobs& jobs) {
  const auto job = win32::createJob();
  if (!job) return job.error();
  if (!AssignProcessToJobObject((*job)->get(), process)) {
    return win32::lastError("AssignProcessToJobObject");
  }
  jobs.push_back(*job);
  return Done{};
}

enum class Outcome : uint8_t { NothingToDo, Enclosed, Refused };

Outcome encloseIfOutside(const ProcessRef& descendant, win32::Jobs& jobs) {
  const auto process = win32::openProcess(descendant, kJoinAccess);
  if (!process) {
    return process.error().code == kNoSuchProcess ? Outcome::NothingToDo : Outcome::Refused;
  }
  if (win32::contains(jobs, process->get())) return Outcome::NothingToDo;
  if (enclose(process->get(), jobs)) return Outcome::Enclosed;
  return win32::isSignaled(process->get()) ? Outcome::NothingToDo : Outcome::Refused;
}

// Repeats, because a descendant may start another before it is enclosed. Returns why some may have
// been missed.
std::string encloseDescendants(const ProcessRef& leader, win32::Jobs& jobs) {
  for (int round = 0; round < kMostRounds; ++round) {
    const auto descendants = listDescendants(leader, Detail::Marker);
    if (!descendants) return "the process table could not be read";
    std::set<Outcome> outcomes;
    for (const ProcessRow& row : *descendants) outcomes.insert(encloseIfOutside(row.ref(), jobs));
    if (outcomes.contains(Outcome::Enclosed)) continue;
    return outcomes.contains(Outcome::Refused) ? "a descendant could not be put in a job" : "";
  }
  return "descendants appeared faster than they could be put in jobs";
}

// Guarding the host, or an ancestor of it, would put the host in the tree.
Status refuseOwnLineage(const ProcessRef& leader) {
  const auto descendants = listDescendants(leader, Detail::Marker);
  if (!descendants) return descendants.error();
  const auto self = static_cast<Pid>(GetCurrentProcessId());
  if (leader.pid == self ||
      std::ranges::find(*descendants, self, &ProcessRow::pid) != descendants->end()) {
    return Error{win32::kInvalid, "adopt"};
  }
  return Done{};
}

}  // namespace

Result<StartedTree> adoptTree(const ProcessRef& leader, const TreePolicy& policy,
                              const std::string& keeperPath, std::shared_ptr<TreeSink> sink) {
  if (const auto started = startEventThread(); !started) return started.error();
  auto process = win32::openProcess(leader, kJoinAccess);
  if (!process) return process.error();
  if (const auto allowed = refuseOwnLineage(leader); !allowed) return allowed.error();
  const Image image = win32::imageOf(process->get()).value_or(Image{});

  win32::Jobs jobs;
  if (const auto enclosed = enclose(process->get(), jobs); !enclosed) {
    return win32::isSignaled(process->get()) ? Error{kNoSuchProcess, "adopt"} : enclosed.error();
  }
  std::string unverified = encloseDescendants(leader, jobs);
  const auto tree = win32::JobTree::start({
      .jobs = std::move(jobs),
      .leader = win32::share(std::move(*process)),
      .policy = policy,
      .interruption = {keeperPath},
      .unverified = std::move(unverified),
      .sink = std::move(sink),
  });
  // Not Tree: whatever had lost its parent before now is out of reach.
  return StartedTree{tree, Containment::Walk, leader, image};
}

}  // namespace procguard::os
