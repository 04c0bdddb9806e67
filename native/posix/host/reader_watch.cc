#include "posix/host/reader_watch.h"

#include <unistd.h>

#include "common/background.h"
#include "os/process_table.h"

namespace procguard::posix {
namespace {

constexpr int kRestPerLook = 30;
// By then a finding says little of the present.
constexpr Milliseconds kOldestFinding{20};

// Above the leader of the session there is the host, or a keeper, who adopts the orphans.
os::ProcessRef rootAround(const os::ProcessRow& leader) {
  if (leader.ppid == getpid()) return leader.ref();
  const auto keeper = os::readProcess(leader.ppid, os::Detail::Basic);
  return keeper && keeper->ppid == getpid() ? keeper->ref() : leader.ref();
}

}  // namespace

Reader ReaderWatch::ask(int master, int slave, Clock::time_point stirredAt) {
  if (hasBlockedReader(slave)) return Reader::Blocked;
  if (!WaiterSearch::isPossible()) return Reader::Unknown;
  if (!look_->isUnderWay) {
    const Clock::duration age = Clock::now() - look_->endedAt;
    const std::optional<Clock::time_point> begunAt = std::exchange(begunAt_, std::nullopt);
    if (begunAt >= stirredAt && age < kOldestFinding + look_->took) {
      isBlind_ = look_->found == Reader::Unknown;
      return look_->found;
    }
    // Most readers come soon after a stir, so the rests grow from there.
    const Clock::duration rest = std::min(look_->took * kRestPerLook, look_->endedAt - stirredAt);
    if (begunAt || age >= rest) begin(describeTerminal(master, slave));
  }
  return isBlind_ ? Reader::Unknown : Reader::Nobody;
}

void ReaderWatch::begin(AwaitedInput input) {
  begunAt_ = Clock::now();
  look_->isUnderWay = true;
  runInBackground([look = look_, input = std::move(input)] {
    const Clock::time_point start = Clock::now();
    look->found = look->findReader(input);
    look->endedAt = Clock::now();
    look->took = look->endedAt - start;
    look->isUnderWay = false;
  });
}

Reader ReaderWatch::Look::findReader(const AwaitedInput& input) {
  const auto leader = os::readProcess(input.session, os::Detail::Basic);
  if (leader && !root) root = rootAround(*leader);
  if (!root) return Reader::Unknown;
  auto members = os::listDescendants(*root, os::Detail::Basic);
  if (!members) return Reader::Unknown;
  if (leader && leader->pid == root->pid) members->push_back(*leader);
  const auto [waiter, isUnsure] = search.find(*members, input);
  if (waiter) return Reader::Polling;
  return isUnsure || members->empty() ? Reader::Unknown : Reader::Nobody;
}

}  // namespace procguard::posix
