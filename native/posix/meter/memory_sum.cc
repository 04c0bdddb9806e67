#include "posix/meter/memory_sum.h"

#include <algorithm>

namespace procguard::posix {
namespace {

struct Reading {
  MemoryShare share;
  // In full, and only for a member whose pages cannot be read. Its share is then what is surely its
  // own.
  MemoryShare undivided;
};

struct Sum {
  MemoryShare shares;
  MemoryShare largestUndivided;

  void add(const Reading& reading) {
    shares.anonymousBytes += reading.share.anonymousBytes;
    shares.sharedBytes += reading.share.sharedBytes;
    largestUndivided = {std::max(largestUndivided.anonymousBytes, reading.undivided.anonymousBytes),
                        std::max(largestUndivided.sharedBytes, reading.undivided.sharedBytes)};
  }
  uint64_t bytes() const {
    return std::max(shares.anonymousBytes, largestUndivided.anonymousBytes) +
           std::max(shares.sharedBytes, largestUndivided.sharedBytes);
  }
};

Reading readMemoryOf(Account& account) {
  const auto share = readMemoryShare(account.process);
  if (share) {
    account.lazilyFreedBytes = share->lazilyFreedBytes;
    return {*share};
  }
  const auto usage = readProcessUsage(account.process);
  if (!usage) return {};
  return {{account.ownBytes(*usage)}, {usage->anonymousBytes, usage->sharedBytes}};
}

bool hasKeptItsPages(const Account& account) {
  const auto now = readProcessUsage(account.process);
  return now && now->faultedBytes == account.usage.faultedBytes &&
         now->mostBytes == account.usage.mostBytes;
}

// What it had at both readings, and has not allocated since the first, it had all the while.
Reading confirmReading(Account& account, const Reading& first) {
  if (hasKeptItsPages(account)) return first;
  const Reading second = readMemoryOf(account);
  const auto after = readProcessUsage(account.process);
  if (!after) return {};
  const uint64_t allocated = amountOver(after->faultedBytes, account.usage.faultedBytes);
  return {{std::min(first.share.anonymousBytes, amountOver(second.share.anonymousBytes, allocated)),
           std::min(first.share.sharedBytes, second.share.sharedBytes)},
          {std::min(first.undivided.anonymousBytes, second.undivided.anonymousBytes),
           std::min(first.undivided.sharedBytes, second.undivided.sharedBytes)}};
}

}  // namespace

uint64_t sumOwnMemory(const Accounts& accounts) {
  uint64_t sum = 0;
  for (const Account& account : accounts) sum += account.ownBytes(account.usage);
  return sum;
}

uint64_t measureMemory(Accounts& accounts, uint64_t confirmAbove) {
  std::vector<Reading> first;
  Sum plain;
  for (Account& account : accounts) plain.add(first.emplace_back(readMemoryOf(account)));
  if (plain.bytes() <= confirmAbove) return plain.bytes();

  Sum confirmed;
  std::vector<os::ProcessRef> sharers;
  for (size_t index = 0; index < accounts.size(); ++index) {
    const Reading reading = confirmReading(accounts[index], first[index]);
    confirmed.add(reading);
    if (reading.share.sharedBytes != 0) sharers.push_back(accounts[index].process);
  }
  // Shared pages outlive their mappings, and come back many to a fault. Only their identity helps.
  if (sharers.size() > 1 && confirmed.bytes() > confirmAbove) {
    uint64_t& shared = confirmed.shares.sharedBytes;
    shared = std::min(shared, readDistinctSharedBytes(sharers));
  }
  return confirmed.bytes();
}

}  // namespace procguard::posix
