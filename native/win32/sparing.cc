#include "win32/sparing.h"

#include <algorithm>

#include "common/sort_by.h"
#include "win32/process_internals.h"
#include "win32/process_queries.h"
#include "win32/text.h"

namespace procguard::win32 {
namespace {

// A socket counts as a pipe.
bool mayBePipe(HANDLE process, HANDLE remote) {
  if (reinterpret_cast<intptr_t>(remote) <= 0) return false;
  HANDLE copy = nullptr;
  if (!DuplicateHandle(process, remote, GetCurrentProcess(), &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS)) {
    return GetLastError() != ERROR_INVALID_HANDLE;
  }
  return GetFileType(Handle(copy).get()) == FILE_TYPE_PIPE;
}

// Leaving the console is what a new session is on POSIX. One that cannot be read is no daemon.
bool isDaemon(const os::ProcessRef& member) {
  const auto process = openProcess(member, PROCESS_VM_READ | PROCESS_DUP_HANDLE);
  const auto handles = process ? standardHandlesOf(process->get()) : std::nullopt;
  // -1 is how DETACHED_PROCESS is passed to a new process.
  return handles && (handles->console == nullptr || handles->console == INVALID_HANDLE_VALUE) &&
         std::ranges::none_of(handles->stdio,
                              [&](HANDLE remote) { return mayBePipe(process->get(), remote); });
}

bool runsProgram(const PinnedProcess& member, const std::string& program) {
  const std::wstring name = widen(member.name);
  return equalsIgnoringCase(name, widen(program)) ||
         equalsIgnoringCase(name, widen(program + ".exe"));
}

}  // namespace

PinnedProcesses Sparing::sift(PinnedProcesses members) {
  if (!hasRules()) return members;
  // Parents are judged first.
  sortBy(members, [](const auto& member) { return member.process.start.startTime; });
  for (const PinnedProcess& member : members) {
    if (spared_.contains(member.key()) || condemned_.contains(member.key())) continue;
    if (spares(member)) {
      spared_.emplace(member.key(), member);
    } else if (verdictsStand_ && !member.name.empty()) {
      condemned_.insert(member.key());
    }
  }
  std::erase_if(members, [&](const auto& member) { return spared_.contains(member.key()); });
  return members;
}

PinnedProcesses Sparing::spared() const {
  PinnedProcesses running;
  for (const auto& [key, member] : spared_) {
    if (member.isRunning()) running.push_back(member);
  }
  return running;
}

bool Sparing::spares(const PinnedProcess& member) const {
  // One that is still being created has no name yet.
  if (member.key() == leader_ || !member.handle || member.name.empty()) return false;
  const auto isItsParent = [&](const auto& entry) { return member.isChildOf(entry.second); };
  const auto namesIt = [&](const std::string& program) { return runsProgram(member, program); };
  return std::ranges::any_of(spared_, isItsParent) ||
         std::ranges::any_of(rules_.programs, namesIt) ||
         (rules_.daemons && isDaemon(member.process));
}

}  // namespace procguard::win32
