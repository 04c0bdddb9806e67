#include "posix/members/freeze.h"

#include <csignal>
#include <thread>

#include "os/process_handle.h"
#include "posix/kernel/process_queries.h"
#include "posix/sys/clock.h"

namespace procguard::posix {
namespace {

constexpr Milliseconds kLongestFreeze{1000};
constexpr std::chrono::microseconds kFreezePause{100};
// On a busy machine one round can outlast the limit, and even a tame tree takes a few.
constexpr int kFewestRounds = 4;

}  // namespace

bool freeze(const Rows& rows) {
  std::vector<os::Pid> suspended;
  for (const os::ProcessRow& row : rows) {
    if (os::signalProcess(row.ref(), SIGSTOP)) suspended.push_back(row.pid);
  }
  const Clock::time_point limit = Clock::now() + kLongestFreeze;
  // A fork that was under way when the signal came still completes.
  for (const os::Pid pid : suspended) {
    while (signal_safe::isRunning(pid) && Clock::now() < limit) {
      std::this_thread::sleep_for(kFreezePause);
    }
  }
  return !suspended.empty();
}

bool freezeAndWalk(Members& members,
                   const std::function<bool(const os::ProcessRow&)>& leaveRunning) {
  const Clock::time_point limit = Clock::now() + kLongestFreeze;
  Roster seen;
  for (int rounds = 0;; ++rounds) {
    auto rows = members.list();
    if (!rows) return true;
    std::erase_if(*rows, [&](const auto& row) {
      return !seen.enrol(row) || (leaveRunning && leaveRunning(row));
    });
    if (rounds >= kFewestRounds && Clock::now() >= limit) return rows->empty();
    if (!freeze(*rows)) return true;
  }
}

}  // namespace procguard::posix
