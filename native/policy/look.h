// All that goes into a Life, and all that comes out of it.
#pragma once

#include <algorithm>

#include "os/process_facts.h"
#include "os/tree_policy.h"
#include "os/tree_report.h"
#include "policy/constants.h"

namespace procguard::policy {

struct Terms {
  // Its total deadline is what is left when the Life begins.
  os::TreePolicy policy;
  // The leader, or those that a stop was aimed at by name.
  std::vector<os::ProcessRef> leaders;
  // The pipe that the leader was given as its stdin, or zero.
  uint64_t leadersInput = 0;
  // The tree has a pseudo-terminal of its own, so a stop includes hang-ups.
  bool hasTerminal = false;
  Duration patience = kPatience;
};

struct Seen {
  os::ProcessRef process;
  os::Pid ppid = 0;
  std::string name;
  bool isSuspended = false;
  os::ProcessFacts facts;
  // The base name of its executable. Only in a recheck, and for the first leader.
  std::string executable;
};

// What a step asks to be told at once.
enum class Query : uint8_t {
  Nothing,
  Glance,   // Every member, parents first, with the facts of a glance.
  Survey,   // The same with all facts.
  Recheck,  // All facts of Step::recheck.
};

struct Look {
  // Orders that have come since the last look.
  std::vector<os::StopRequest> stops;
  // It replaces the total deadline, from this look on. Zero lifts that.
  std::optional<Ms> newTimeout;
  bool leaderHasExited = false;
  // It was sent SIGTERM apart from any stop.
  bool leaderWasTerminated = false;
  // A member may be on its way to being spared.
  bool isSettling = false;

  Time lastOutput;
  // When the host was last known to take output.
  Time lastRead;
  // A captured output is full, so its writer waits for the host.
  bool isBlocked = false;
  // While the host's event loop owes input: when it was last known to turn.
  std::optional<Time> lastAttended;

  // How many the stop has met, and whether the last step's SIGKILL met a new one.
  size_t countSeen = 0;
  bool killedMore = false;

  Query answers = Query::Nothing;
  // The members could not be listed.
  bool isBlind = false;
  std::vector<Seen> members;
  Duration took{};

  bool isListing() const { return answers == Query::Glance || answers == Query::Survey; }
};

// To be carried out in the order of its fields.
struct Step {
  std::optional<os::Expiry> timedOut;

  // To ask is to send the polite signal, and then SIGCONT.
  std::vector<os::ProcessRef> ask;
  bool asksAll = false;
  std::vector<os::ProcessRef> resume;
  std::vector<os::ProcessRef> hangUp;
  // A sweep sends SIGKILL to all. A press is what else helps between two sweeps.
  enum class Force : uint8_t { None, Press, Sweep } force = Force::None;
  // Whoever is still there is to be reported as a survivor. The killing goes on.
  bool givesUp = false;

  Query query = Query::Nothing;
  std::vector<os::ProcessRef> recheck;
  // Without a query: when to look again, unless something happens before.
  Time wake = Time::max();

  void wakeBy(Time when) { wake = std::min(wake, when); }
};

}  // namespace procguard::policy
