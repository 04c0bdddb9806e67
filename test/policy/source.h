// The made-up world as a LifeDriver meets it: rows, handles and a source of members.
#pragma once

#include <random>

#include "common/members.h"
#include "os/process_handle.h"
#include "os/process_table.h"
#include "world.h"

namespace simulation {

inline World world;
inline std::minstd_rand chance;

inline policy::Time timeAt(long us) {
  return policy::Time(std::chrono::hours(1) + std::chrono::microseconds(us));
}

inline os::ProcessRow rowOf(const Process& each) {
  const bool hasParent = each.parent >= 0 && world.processes[each.parent].exists();
  return {.pid = each.ref.pid,
          .ppid = hasParent ? world.processes[each.parent].ref.pid : 1,
          .name = each.has('s') ? "sh" : each.name,
          .state = each.isSuspended ? os::ProcessState::Stopped : os::ProcessState::Sleeping,
          .start = each.ref.start};
}

// It holds whoever had the pid when it was opened.
class Handle final : public os::ProcessHandle {
 public:
  explicit Handle(os::Pid pid)
      : member_(world.holderOf(pid)), row_(os::readProcess(pid, os::Detail::Basic)) {}

  os::Result<os::ProcessRow> read(os::Detail) const override { return row_; }
  os::Status signalGroup(int) const override { std::abort(); }
  os::Status signal(int signal) const override {
    if (member_ != nullptr) world.send(*member_, signal);
    if (member_ == nullptr) ++world.signalsToStrangers;
    return os::Done{};
  }

 private:
  Process* member_;
  os::Result<os::ProcessRow> row_;
};

class Tree final : public Members {
 public:
  bool isBlind = false;
  // During a stop, a listing may miss one that it has had before.
  bool misses = false;
  bool settles = false;

  bool isEmpty() override { return std::ranges::none_of(world.processes, &Process::exists); }
  void beginStop() override { isStopping_ = true; }
  bool isSettling() const override { return settles; }
  Rows killSome() override { return {}; }

  os::Result<Rows> list() override {
    if (isBlind) return os::Error{-EACCES, "list"};
    Rows rows;
    for (Process& each : world.processes) {
      const bool isMissed = misses && each.wasListed && chance() % 4 == 0;
      if (each.exists() && !isMissed) rows.push_back(rowOf(each));
      each.wasListed = each.wasListed || (each.exists() && isStopping_);
    }
    return rows;
  }

  Rows signalAll(Signals signals) override {
    Rows rows;
    for (Process& each : world.processes) {
      if (!each.exists()) continue;
      rows.push_back(rowOf(each));
      for (const int signal : signals) world.send(each, signal);
    }
    return rows;
  }

 private:
  bool isStopping_ = false;
};

}  // namespace simulation
