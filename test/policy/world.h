// A made-up machine with a clock of its own, on which made-up programs run. simulate.mjs describes
// what the words mean.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "os/process_facts.h"
#include "os/signals.h"

namespace simulation {

using namespace procguard;

struct Phase {
  std::string kind;
  long left = 0;
};

struct Process {
  std::string name, onSignal, traits;
  int parent = -1, writer = -1;
  long bornAt = 0, suspendedAt = -1, unread = 0;
  std::deque<Phase> phases, shutdown;

  enum { Unborn, Alive, Dying, Gone } state = Unborn;
  os::ProcessRef ref;
  bool isSuspended = false, hasPending = false, wasListed = false;
  int received = 0;
  long dyingFor = 0, cpuUs = 0, stored = 0, printed = 0;

  std::vector<long> asked;
  long killedAt = -1, hungUpAt = -1, goneAt = -1;
  std::string fate = "unborn";

  bool has(char trait) const { return traits.find(trait) != std::string::npos; }
  bool exists() const { return state == Alive || state == Dying; }
  bool runs() const { return state == Alive && !isSuspended; }
  bool does(const char* kind) const { return runs() && !phases.empty() && phases[0].kind == kind; }
};

struct World {
  // What one read of a process costs.
  static constexpr long kReadUs = 20;

  std::vector<Process> processes;
  // One takes over each pid that is freed.
  std::vector<os::ProcessRef> strangers;
  int signalsToStrangers = 0;
  long us = 0, ticked = -1, lastPrint = -1, absentFrom = 0, absentUntil = 0;
  bool somebodyExited = false;

  long now() const { return us / 1000; }
  bool isHostAbsent() const { return ticked >= absentFrom && ticked < absentUntil; }

  void pass(long microseconds) {
    for (us += microseconds; ticked < now();) {
      ++ticked;
      for (Process& each : processes) tick(each);
    }
  }

  Process* holderOf(os::Pid pid) {
    for (Process& each : processes) {
      if (each.exists() && each.ref.pid == pid) return &each;
    }
    return nullptr;
  }

  bool hasInputEnded(const Process& filter) const {
    return filter.writer < static_cast<int>(processes.size()) && !processes[filter.writer].exists();
  }

  void send(Process& target, int signal) {
    if (signal == os::kContinue) {
      target.isSuspended = false;
      if (std::exchange(target.hasPending, false)) receive(target);
    } else if (signal == os::kKill) {
      if (target.killedAt < 0 && target.state == Process::Alive) target.killedAt = now();
      if (!target.has('u')) die(target, "killed");
    } else if (signal == os::kHangUp) {
      const bool isFirst = std::exchange(target.hungUpAt, now()) < 0;
      if (!isFirst || !target.has('m')) die(target, "hung up");
    } else {
      target.asked.push_back(now());
      receive(target);
    }
  }

  os::ProcessFacts factsOf(const Process& each, const os::FactQuery& query) const {
    if (each.state == Process::Dying) return {.isDying = true};
    os::ProcessFacts facts{
        .ignores = each.onSignal == "ignores",
        .handles = each.onSignal == "handles" || (each.onSignal == "once" && each.received == 0),
        .followsResizes = each.has('i')};
    // All others have the leader's pipe.
    facts.input = {.id = each.writer < 0 ? 1 : 2 + each.ref.start.startTime};
    if (query.isGlance) return facts;
    if (each.writer >= 0)
      facts.input = {facts.input->id, hasInputEnded(each), static_cast<uint64_t>(each.unread)};
    facts.isRunnable = each.does("starve");
    facts.waitsForDisk = each.does("sync");
    facts.cpu = std::chrono::milliseconds(each.cpuUs / 10000 * 10);
    facts.storedBytes = each.stored;
    facts.printedBytes = query.wantsPrinted ? each.printed : 0;
    return facts;
  }

 private:
  void die(Process& each, const char* fate) {
    if (each.state != Process::Alive) return;
    each.state = Process::Dying;
    each.fate = fate;
  }

  void receive(Process& each) {
    if (each.isSuspended) each.hasPending = true;
    if (!each.runs() || each.onSignal == "ignores") return;
    if (each.onSignal == "dies" || (each.onSignal == "once" && each.received > 0))
      return die(each, "signalled");
    if (each.received++ > 0) return;
    each.phases = each.shutdown;
    for (Process& child : processes) {
      if (each.has('f') && child.parent >= 0 && &processes[child.parent] == &each) receive(child);
    }
  }

  void tick(Process& each) {
    if (each.state == Process::Unborn && each.bornAt == ticked &&
        (each.parent < 0 || processes[each.parent].runs())) {
      each.state = Process::Alive;
      each.fate = "alive";
      each.ref = {takePid(each), {.startTime = ++births_}};
    }
    if (each.state == Process::Alive && each.suspendedAt == ticked) each.isSuspended = true;
    if (each.state == Process::Dying && ++each.dyingFor > 2) {
      each.state = Process::Gone;
      each.goneAt = ticked;
      strangers.push_back({each.ref.pid, {.startTime = ++births_}});
      somebodyExited = true;
    }
    if (!each.runs()) return;
    while (!each.phases.empty() && isOver(each, each.phases[0])) each.phases.pop_front();
    if (each.phases.empty()) return die(each, "finished");
    work(each, each.phases[0]);
  }

  // Every other newcomer takes the pid of a former member.
  os::Pid takePid(const Process& each) {
    if (strangers.empty() || each.bornAt % 2 == 0) return static_cast<os::Pid>(100 + births_);
    const os::Pid pid = strangers.back().pid;
    strangers.pop_back();
    return pid;
  }

  bool isOver(Process& each, const Phase& phase) {
    if (phase.kind == "input") {
      each.unread = 0;
      return each.writer < 0 || hasInputEnded(each);
    }
    if (phase.kind != "children") return phase.left <= 0;
    return std::ranges::none_of(processes, [&](const Process& child) {
      return child.exists() && child.parent >= 0 && &processes[child.parent] == &each;
    });
  }

  void work(Process& each, Phase& phase) {
    const std::string& kind = phase.kind;
    if (kind == "flood" && isHostAbsent()) return;
    --phase.left;
    if (kind == "compute") each.cpuUs += 100;
    if (kind == "tick") each.cpuUs += 20;
    if (kind == "save") each.stored += 2048;
    if (kind == "log") each.stored += 100;
    if (kind == "read" && each.unread > 0 && phase.left % 100 == 0) --each.unread;
    if (kind == "flood" || (kind == "print" && phase.left % 100 == 0)) {
      ++each.printed;
      lastPrint = ticked;
    }
  }

  uint64_t births_ = 0;
};

}  // namespace simulation
