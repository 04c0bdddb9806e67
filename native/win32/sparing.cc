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

class PinnedSuspect final : public policy::Suspect {
 public:
  explicit PinnedSuspect(const PinnedProcess& member) : member_(member) {}

  std::string_view name() const override { return member_.name; }

  bool runs(const std::string& program) const override {
    const std::wstring name = widen(member_.name);
    return equalsIgnoringCase(name, widen(program)) ||
           equalsIgnoringCase(name, widen(program + ".exe"));
  }

  std::optional<std::vector<std::string>> arguments() const override {
    return argumentsOf(member_.handle->get());
  }

  bool hasVariable(std::string_view nameAndValue) const override {
    const auto process = openProcess(member_.process, PROCESS_VM_READ);
    return process && hasInEnvironment(process->get(), widen(std::string(nameAndValue)));
  }

  // Leaving the leader's console, for none or for one of its own, is what a new session is on
  // POSIX. One that cannot be read is no daemon.
  policy::Detachment detachment() const override {
    using policy::Detachment;
    const auto process = openProcess(member_.process, PROCESS_VM_READ | PROCESS_DUP_HANDLE);
    const auto handles = process ? standardHandlesOf(process->get()) : std::nullopt;
    const auto isPipe = [&](HANDLE remote) { return mayBePipe(process->get(), remote); };
    if (!handles || std::ranges::any_of(handles->stdio, isPipe)) return Detachment::None;
    if (member_.hasOwnConsole) return Detachment::Whole;
    // -1 is how DETACHED_PROCESS is passed to a new process.
    if (handles->console != nullptr && handles->console != INVALID_HANDLE_VALUE) return {};
    return isGraphical(process->get()) ? Detachment::Windowed : Detachment::Whole;
  }

 private:
  const PinnedProcess& member_;
};

}  // namespace

PinnedProcesses Sparing::sift(PinnedProcesses members) {
  using policy::Fate;
  // Parents are judged first.
  sortBy(members, [](const auto& member) { return member.process.start.startTime; });
  someAreUnsettled_ = false;
  PinnedProcesses rest;
  for (PinnedProcess& member : members) {
    const Fate fate = fateOf(member);
    someAreUnsettled_ = someAreUnsettled_ || fate == Fate::Unsettled;
    if (fate > Fate::Kept) kept_.erase(member.key());
    if (fate >= Fate::Kept) {
      (fate == Fate::Kept ? kept_ : spared_).emplace(member.key(), member);
      continue;
    }
    if (areFinal_ && !member.name.empty()) condemned_.insert(member.key());
    rest.push_back(std::move(member));
  }
  return rest;
}

void Sparing::keep(policy::Keeping keeping) {
  keeping_ = keeping;
  kept_.clear();
  areFinal_ = false;
}

PinnedProcesses Sparing::runningOf(const ByKey& members) {
  PinnedProcesses running;
  for (const auto& [key, member] : members) {
    if (member.isRunning()) running.push_back(member);
  }
  return running;
}

policy::Fate Sparing::fateOf(const PinnedProcess& member) const {
  using policy::Fate;
  // One that is still being created has no name yet.
  if (member.key() == leader_ || condemned_.contains(member.key()) || !member.handle ||
      member.name.empty()) {
    return Fate::Ends;
  }
  const auto isOrDescends = [&](const auto& entry) {
    return entry.first == member.key() || member.isChildOf(entry.second);
  };
  if (std::ranges::any_of(spared_, isOrDescends)) return Fate::Spared;
  const Fate own = policy::fateOf(PinnedSuspect(member), rules_, keeping_);
  return std::ranges::any_of(kept_, isOrDescends) ? std::max(own, Fate::Kept) : own;
}

}  // namespace procguard::win32
