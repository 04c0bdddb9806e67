// Runs the real policy, LifeDriver and Roster in a made-up world. It reads one tree from each line,
// and prints what became of it as JSON.
#include <iostream>
#include <sstream>

#include "common/life_driver.h"
#include "policy/overdue.h"
#include "source.h"

namespace simulation {
namespace {

std::optional<os::Milliseconds> readDuration(std::istream& words) {
  long count = 0;
  words >> count;
  return count < 0 ? std::nullopt : std::optional(os::Milliseconds(count));
}

template <typename ReadOne>
void readEach(std::istream& words, ReadOne readOne) {
  int count = 0;
  for (words >> count; count > 0; --count) readOne();
}

template <typename Items, typename Print>
void printEach(const char* name, const Items& items, Print print) {
  std::cout << '"' << name << "\":[";
  for (const auto& item : items) {
    if (&item != items.data()) std::cout << ',';
    print(item);
  }
  std::cout << "],";
}

void printMembers(const char* name, const std::vector<os::Member>& members) {
  printEach(name, members, [](const os::Member& member) {
    const auto found =
        std::ranges::find(world.processes, member.process.start.startTime,
                          [](const Process& each) { return each.ref.start.startTime; });
    std::cout << '"' << (found == world.processes.end() ? "a stranger" : found->name) << '"';
  });
}

struct Order {
  long at = 0;
  os::StopRequest stop;
  // In place of the stop.
  std::optional<os::Milliseconds> newTimeout;
};

class Run {
 public:
  explicit Run(std::istream& words) {
    world = {};
    unsigned seed = 0;
    bool stopsLeftovers = false, isTogether = false;
    words >> seed >> lateness_ >> tree_.isBlind >> tree_.misses >> isCaptured_ >> readerPause_ >>
        isHostsOwn_ >> world.absentFrom >> world.absentUntil >> stopsLeftovers >> isTogether >>
        terms_.hasTerminal >> tree_.settles >> terms_.policy.stop.signal;
    chance.seed(seed + 1);
    terms_.policy.leftovers = stopsLeftovers ? os::Leftovers::Stop : os::Leftovers::Keep;
    if (isTogether) terms_.policy.stop.order = os::StopOrder::Together;
    terms_.policy.stop.gracePeriod = readDuration(words);
    terms_.policy.deadlines.total = *readDuration(words);
    terms_.policy.deadlines.idle = *readDuration(words);
    readEach(words, [&] {
      auto& [at, request, newTimeout] = orders_.emplace_back(Order{0, terms_.policy.stop});
      words >> at >> request.awaitsLeader;
      if (const auto grace = readDuration(words)) request.gracePeriod = grace;
      newTimeout = readDuration(words);
    });
    readEach(words, [&] {
      Process& each = world.processes.emplace_back();
      words >> each.name >> each.onSignal >> each.traits >> each.parent >> each.writer >>
          each.bornAt >> each.suspendedAt >> each.unread;
      for (auto* phases : {&each.phases, &each.shutdown}) {
        readEach(words, [&] {
          Phase& phase = phases->emplace_back();
          words >> phase.kind >> phase.left;
        });
      }
    });
    world.pass(0);
    terms_.leaders = {world.processes[0].ref};
    terms_.leadersInput = 1;
  }

  void play() {
    constexpr long kEndOfTime = 200'000;
    LifeDriver driver(tree_, terms_, isCaptured_ ? LifeDriver::SampleOutput(sample) : nullptr);
    while (!end_ && world.now() < kEndOfTime) {
      for (; !orders_.empty() && orders_.front().at <= world.now(); orders_.pop_front()) {
        const Order& order = orders_.front();
        order.newTimeout ? driver.setTimeout(*order.newTimeout) : driver.stop(order.stop);
      }
      if (!world.processes[0].exists()) driver.noteLeaderExit({.code = 0});
      os::TreeUpdate update;
      const long began = world.now();
      driver.advance(update);
      ++wakes_;
      if (const auto& expiry = update.timedOut) {
        timedOut_ = expiry->deadline == os::Deadline::Idle ? "idle" : "total";
        if (expiry->newTimeout) timedOut_ += " of " + std::to_string(expiry->newTimeout->count());
      }
      if (stopAt_ < 0 && driver.isStopping()) stopAt_ = began;
      end_ = update.end;
      if (!end_)
        sleep(driver,
              world.now() + driver.nextWake().value_or(os::Milliseconds(kEndOfTime)).count());
    }
  }

  void print() const {
    const os::StopReport end = end_.value_or(os::StopReport{});
    std::cout << '{';
    printEach("members", world.processes, [](const Process& each) {
      std::cout << '{';
      printEach("asked", each.asked, [](long at) { std::cout << at; });
      std::cout << "\"fate\":\"" << each.fate << "\",\"received\":" << each.received
                << ",\"killedAt\":" << each.killedAt << ",\"hungUpAt\":" << each.hungUpAt
                << ",\"goneAt\":" << each.goneAt << ",\"unread\":" << each.unread << '}';
    });
    printMembers("stopped", end.stopped);
    printMembers("survivors", end.survivors);
    printMembers("cut", end.cut ? end.cut->members : std::vector<os::Member>());
    std::cout << std::boolalpha << "\"isCut\":" << end.cut.has_value()
              << ",\"leftInputUnread\":" << (end.cut && end.cut->leftInputUnread)
              << ",\"forced\":" << end.forced << ",\"timedOut\":\"" << timedOut_
              << "\",\"stopAt\":" << stopAt_ << ",\"endAt\":" << (end_ ? world.now() : -1)
              << ",\"wakes\":" << wakes_ << ",\"signalsToStrangers\":" << world.signalsToStrangers
              << "}\n";
  }

 private:
  static bool floods() {
    return std::ranges::any_of(world.processes,
                               [](const Process& each) { return each.does("flood"); });
  }

  static void sample(policy::Look& look) {
    if (world.lastPrint >= 0)
      look.lastOutput = std::max(look.lastOutput, timeAt(world.lastPrint * 1000));
    look.isBlocked = floods();
  }

  // Until then, an exit, an order or, for a keeper, word of output. A busy machine adds to that.
  void sleep(LifeDriver& driver, long until) {
    if (!orders_.empty()) until = std::min(until, orders_.front().at);
    bool hasRead = false;
    do {
      world.pass(1000 - world.us % 1000);
      hasRead = isCaptured_ && world.lastPrint > lastRead_ &&
                world.now() >= lastRead_ + readerPause_ && !world.isHostAbsent();
      if (isHostsOwn_ && std::exchange(hasRead, false)) noteRead(driver);
    } while (world.now() < until && !hasRead && !world.somebodyExited);
    if (lateness_ > 0) world.pass(static_cast<long>(chance() % lateness_) * 1000);
    world.somebodyExited = false;
    if (hasRead) noteRead(driver);
  }

  void noteRead(LifeDriver& driver) {
    lastRead_ = world.now();
    driver.noteRead();
  }

  Tree tree_;
  policy::Terms terms_;
  std::deque<Order> orders_;
  bool isCaptured_ = true, isHostsOwn_ = false;
  long lateness_ = 0, readerPause_ = 0, lastRead_ = -1, stopAt_ = -1, wakes_ = 0;
  std::string timedOut_;
  std::optional<os::StopReport> end_;
};

// The words are the times of the watchdog's looks, counted from when SIGKILL was due.
void watchKeeper(std::istream& words) {
  policy::Overdue overdue(timeAt(0));
  std::cout << '"';
  for (long at = 0; words >> at;)
    std::cout << ".KR"[static_cast<int>(overdue.look(timeAt(at * 1000)))];
  std::cout << "\"\n";
}

}  // namespace
}  // namespace simulation

using simulation::world;

// This takes the place of the standard library's.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return simulation::timeAt(world.us);
}

namespace procguard::os {

Result<ProcessRow> readProcess(Pid pid, Detail) {
  if (const auto* member = world.holderOf(pid)) return simulation::rowOf(*member);
  const auto stranger = std::ranges::find(world.strangers, pid, &ProcessRef::pid);
  if (stranger == world.strangers.end()) return Error{kNoSuchProcess, "read"};
  return ProcessRow{.pid = pid, .state = ProcessState::Sleeping, .start = stranger->start};
}

Result<Rows> listDescendants(const ProcessRef&, Detail) {
  return Rows();
}

ProcessFacts readFacts(const ProcessRef& process, const FactQuery& query) {
  world.pass(simulation::World::kReadUs);
  const auto* member = world.holderOf(process.pid);
  if (member == nullptr || !sameStart(member->ref.start, process.start)) return {.isDying = true};
  return world.factsOf(*member, query);
}

Result<std::unique_ptr<ProcessHandle>> ProcessHandle::open(Pid pid) {
  return std::unique_ptr<ProcessHandle>(std::make_unique<simulation::Handle>(pid));
}

}  // namespace procguard::os

int main() {
  for (std::string kind, line; std::cin >> kind && std::getline(std::cin, line);) {
    std::istringstream words(line);
    if (kind == "watchdog") {
      simulation::watchKeeper(words);
      continue;
    }
    simulation::Run run(words);
    run.play();
    run.print();
  }
}
