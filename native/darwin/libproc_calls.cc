#include "darwin/libproc_calls.h"

namespace procguard::darwin {
namespace {

// PROC_PIDUNIQIDENTIFIERINFO
constexpr int kUniqueInfoFlavor = 17;

}  // namespace

os::Result<Holder> readHolder(os::Pid pid) {
  if (pid < 1) return os::Error{-EINVAL, "proc_pidinfo"};
  const auto live = readInfo<UniqueInfo>(pid, kUniqueInfoFlavor);
  if (live) return Holder{*live};
  if (live.error().code != os::kNoSuchProcess) return live.error();
  const auto any = readInfo<UniqueInfo>(pid, kUniqueInfoFlavor, kZombiesToo);
  if (!any) return any.error();
  // The pid may have been free a moment ago, and belong to a newborn.
  const auto newborn = readInfo<UniqueInfo>(pid, kUniqueInfoFlavor);
  return newborn ? Holder{*newborn} : Holder{*any, true};
}

os::Result<Holder> readHolder(const os::ProcessRef& process) {
  auto holder = readHolder(process.pid);
  if (holder && !os::sameStart(holder->start(), process.start)) {
    return os::Error{os::kNoSuchProcess, "proc_pidinfo"};
  }
  return holder;
}

os::Result<std::vector<os::Pid>> listPids(uint32_t kind, os::Pid id) {
  // The kernel cuts a list short without saying so: only one that leaves room is whole.
  for (size_t capacity = kind == PROC_ALL_PIDS ? 2048 : 64;; capacity *= 4) {
    std::vector<os::Pid> pids(capacity);
    errno = 0;
    const int bytes = proc_listpids(kind, static_cast<uint32_t>(id), pids.data(),
                                    static_cast<int>(capacity * sizeof(os::Pid)));
    if (bytes <= 0 && errno != 0) return posix::lastError("proc_listpids");
    pids.resize(static_cast<size_t>(bytes) / sizeof(os::Pid));
    if (pids.size() < capacity) return pids;
  }
}

}  // namespace procguard::darwin
