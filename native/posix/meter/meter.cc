#include "posix/meter/meter.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "common/sort_by.h"
#include "posix/meter/memory_sum.h"

namespace procguard::posix {
namespace {

using FractionalMs = std::chrono::duration<double, std::milli>;

constexpr Milliseconds kShortestCheckPause{30};
constexpr Milliseconds kLongestCheckPause{250};
// Nothing tells how soon a tree can have too many processes.
constexpr Milliseconds kProcessCountPause{50};
// 4 GiB a second, about as fast as a kernel hands out fresh pages.
constexpr uint64_t kFastestGrowthPerMs = uint64_t{4} << 20;
constexpr uint64_t kMembersPerMsOfPause = 10;

constexpr int kRestPerListing = 9;
constexpr int kRestPerMeasureForCap = 3;
constexpr int kRestPerMeasureForPeak = 49;
// The peak is measured again once it may have risen by this fraction.
constexpr uint64_t kPeakStepDivisor = 16;

// Not by the wall clock, or a busy machine would be watched least.
CpuTime cpuOfThisThread() {
  timespec spent{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
  return std::chrono::seconds(spent.tv_sec) + CpuTime(spent.tv_nsec);
}

uint64_t wholeMs(CpuTime time) {
  return static_cast<uint64_t>(std::chrono::ceil<Milliseconds>(time).count());
}

}  // namespace

Meter::Meter(List list, os::Caps caps, bool watchesPeak)
    : list_(std::move(list)),
      caps_(caps),
      isWatching_(caps.any() || watchesPeak),
      nextCheck_(Clock::now() + (caps.any() ? kShortestCheckPause : PeakPacing::kShortestPause)) {}

os::Usage Meter::read(const ExitedUsage& exited) {
  listMembers();
  updateAccounts(exited);
  const uint64_t memory = measure();
  os::Usage usage = total(exited);
  usage.memoryBytes = memory;
  usage.processes = accounts_.size();
  return usage;
}

os::Usage Meter::total(const ExitedUsage& exited) const {
  return {.cpuMs = std::max(FractionalMs(cpu_).count(), exited.cpuMs),
          .peakMemoryBytes = std::max(peakMemory_, unseenPeak_.bytes(exited))};
}

std::optional<os::Excess> Meter::check(const ExitedUsage& exited) {
  const CpuTime began = cpuOfThisThread();
  activity_ = {};
  updateAccounts(exited);
  if (mayHaveForked_ && Clock::now() >= nextListing_) {
    listMembers();
    updateAccounts(exited);
  }
  std::optional<os::Excess> excess;
  // Each was listed before any was last seen alive, so all of them were alive at once.
  if (caps_.processes != 0 && accounts_.size() > caps_.processes) {
    excess = {os::Cap::Processes, accounts_.size()};
  } else if (caps_.cpuMs != 0 && wholeMs(cpu_) > caps_.cpuMs) {
    excess = {os::Cap::CpuMs, wholeMs(cpu_)};
  } else {
    excess = checkMemory();
  }
  if (excess) return excess;
  followPeak(exited);
  const CpuTime cost = cpuOfThisThread() - began;
  nextCheck_ = Clock::now() + (caps_.any() ? pauseForCaps() : pacing_.pauseAfter(activity_, cost));
  return std::nullopt;
}

std::optional<Clock::time_point> Meter::nextCheck() const {
  return isWatching_ ? std::optional(nextCheck_) : std::nullopt;
}

void Meter::listMembers() {
  const CpuTime began = cpuOfThisThread();
  auto rows = list_();
  const int rest = caps_.any() ? kRestPerListing : PeakPacing::kRestPerListing;
  nextListing_ = Clock::now() + (cpuOfThisThread() - began) * rest;
  if (!rows) return;
  mayHaveForked_ = false;

  std::map<os::Pid, Account> unlisted;
  for (const Account& account : accounts_) unlisted.emplace(account.process.pid, account);
  accounts_.clear();
  std::set<os::Pid> listed;
  for (const os::ProcessRow& row : *rows) listed.insert(row.pid);
  // Start times can tie.
  for (const os::ProcessRow& row : parentsFirst(std::move(*rows))) {
    if (row.state == os::ProcessState::Zombie) {
      // The holder's own children are in its ExitedUsage.
      if (listed.contains(row.ppid)) zombies_.push_back(row.ref());
      continue;
    }
    const auto known = unlisted.find(row.pid);
    const bool isKnown =
        known != unlisted.end() && os::sameStart(known->second.process.start, row.start);
    accounts_.push_back(isKnown ? known->second : Account{row.ref()});
    if (isKnown) unlisted.erase(known);
  }
  sortBy(accounts_, [](const Account& account) { return account.process.start.startTime; });
  for (const auto& [pid, account] : unlisted) {
    const auto usage = readProcessUsage(account.process);
    if (!usage && usage.error().code == os::kNoSuchProcess) cpuOfExited_ += account.usage.ownCpu;
    // One that lives has left the tree, or was missed as it changed parents.
    if (usage) mayHaveForked_ = true;
  }
}

// The kernel's account of those that exited lacks whoever was reaped outside the tree, or by a
// parent that ignores SIGCHLD. Ours lacks what they did after we last looked. The larger is the
// better.
void Meter::updateAccounts(const ExitedUsage& exited) {
  const CpuTime began = cpuOfThisThread();
  size_t alive = 0;
  for (Account& account : accounts_) {
    if (updateAccount(account)) accounts_[alive++] = account;
  }
  accounts_.resize(alive);

  CpuTime own{0};
  auto reaped = std::chrono::duration_cast<CpuTime>(FractionalMs(exited.cpuMs));
  uint64_t memory = 0;
  for (const Account& account : accounts_) {
    own += account.usage.ownCpu;
    reaped += account.usage.reapedCpu;
    memory += account.usage.mostBytes;
  }
  for (const os::ProcessRef& zombie : std::exchange(zombies_, {})) reaped += readZombieCpu(zombie);
  cpuOfExited_ = std::max(cpuOfExited_, reaped);
  cpu_ = std::max(cpu_, cpuOfExited_ + own);
  memoryCeiling_ = std::min(memoryCeiling_, memory);
  // Nobody is left whose clock would tell of those that we have not met.
  if (accounts_.empty()) mayHaveForked_ = true;
  unseenPeak_.look(accounts_, exited);
  activity_.costOfUpdates += cpuOfThisThread() - began;
}

// False if the process has exited.
bool Meter::updateAccount(Account& account) {
  ProcessUsage& last = account.usage;
  if (last.ownCpu != CpuTime(0) && peekOwnCpu(account.process.pid) == last.ownCpu) return true;
  mayHaveForked_ = true;
  const auto usage = readProcessUsage(account.process);
  if (!usage) {
    if (usage.error().code != os::kNoSuchProcess) return true;
    cpuOfExited_ += last.ownCpu;
    return false;
  }
  const uint64_t growth = amountOver(usage->mostBytes, last.mostBytes) +
                          amountOver(usage->faultedBytes, last.faultedBytes);
  memoryCeiling_ += growth + account.lazilyFreedBytes;
  activity_.mostGrowth += growth;
  activity_.hasRun = activity_.hasRun || usage->ownCpu != last.ownCpu;
  account.inheritedBytes =
      usage->isFork ? std::min(account.inheritedBytes, usage->anonymousBytes) : 0;
  last = *usage;
  return true;
}

std::optional<os::Excess> Meter::checkMemory() {
  const uint64_t cap = caps_.memoryBytes;
  if (cap == 0 || memoryCeiling_ <= cap || Clock::now() < nextMeasureForCap_) return std::nullopt;
  const CpuTime began = cpuOfThisThread();
  const uint64_t memory = measure();
  nextMeasureForCap_ = Clock::now() + (cpuOfThisThread() - began) * kRestPerMeasureForCap;
  if (memory <= cap) return std::nullopt;
  return os::Excess{os::Cap::MemoryBytes, memory};
}

uint64_t Meter::measure() {
  const uint64_t cap = caps_.memoryBytes != 0 ? caps_.memoryBytes : UINT64_MAX;
  const uint64_t memory = measureMemory(accounts_, std::min(peakMemory_, cap));
  memoryCeiling_ = memory;
  peakMemory_ = std::max(peakMemory_, memory);
  return memory;
}

// Pages are walked only if members may share some, since their sizes tell the rest.
void Meter::followPeak(const ExitedUsage& exited) {
  if (const uint64_t own = sumOwnMemory(accounts_); own > peakMemory_) {
    // One member may have shrunk before the next had grown.
    if (accounts_.size() > 1) updateAccounts(exited);
    peakMemory_ = std::max(peakMemory_, std::min(own, sumOwnMemory(accounts_)));
  }
  const uint64_t step = peakMemory_ / kPeakStepDivisor;
  const bool mayHaveRisen = memoryCeiling_ > peakMemory_ + step;
  const bool isDue = caps_.any() ? mayHaveRisen && Clock::now() >= nextMeasureForPeak_
                                 : pacing_.allowsMeasure(mayHaveRisen, activity_.mostGrowth > step);
  if (!isDue) return;
  const CpuTime began = cpuOfThisThread();
  measure();
  nextMeasureForPeak_ = Clock::now() + (cpuOfThisThread() - began) * kRestPerMeasureForPeak;
}

// As long as the tree would take to reach a cap, at the worst.
Milliseconds Meter::pauseForCaps() const {
  uint64_t ms = (caps_.processes != 0 ? kProcessCountPause : kLongestCheckPause).count();
  if (caps_.memoryBytes != 0) {
    ms = std::min(ms, amountOver(caps_.memoryBytes, memoryCeiling_) / kFastestGrowthPerMs);
  }
  if (caps_.cpuMs != 0) {
    static const uint64_t cores = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
    ms = std::min(ms, amountOver(caps_.cpuMs, wholeMs(cpu_)) / cores);
  }
  ms = std::max<uint64_t>(ms, accounts_.size() / kMembersPerMsOfPause);
  return std::max(Milliseconds(ms), kShortestCheckPause);
}

}  // namespace procguard::posix
