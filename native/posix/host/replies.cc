#include "posix/host/replies.h"

namespace procguard::posix {
namespace {

constexpr size_t kMostHeldReplyBytes = size_t{64} * 1024;
constexpr Milliseconds kTimeToTurnRaw{1000};
constexpr Milliseconds kWaitForUnsureReply{250};
constexpr Milliseconds kFirstHoldForNobody{50};
constexpr int kMostDoublingsOfHold = 5;
constexpr Milliseconds kOfferToNobody{50};
// These two matter only if a query goes unanswered after all.
constexpr Milliseconds kWaitForSureReply{60'000};
constexpr Milliseconds kWaitForDismissedReply{5000};

}  // namespace

void Replies::observe(Terminal terminal, Clock::time_point now, const ScannedOutput& output) {
  if (!asker_) return;
  std::optional<Clock::time_point>& since = asker_->readsLinesSince;
  const bool wentOn =
      output.hasText && !output.mayAsk && !asker_->listens && (since || terminal.readsLines);
  since = terminal.readsLines ? std::optional(since.value_or(now)) : std::nullopt;
  if (wentOn || terminal.foreground != asker_->group || (since && now - *since >= kTimeToTurnRaw)) {
    dismissAsker(now);
  }
}

void Replies::noteQueries(Terminal terminal, Clock::time_point now, const ScannedOutput& output) {
  if (!output.mayAsk) return;
  if (now - dismissedAt_ > kWaitForDismissedReply) owedToDismissed_ = 0;
  asker_ = Asker{.group = terminal.foreground,
                 .readsLinesSince = terminal.readsLines ? std::optional(now) : std::nullopt,
                 .askedAt = now,
                 .repliesOwed = (asker_ ? asker_->repliesOwed : 0) + output.sureQueries};
}

void Replies::dismissAsker(Clock::time_point now) {
  if (asker_ && asker_->repliesOwed > 0) {
    owedToDismissed_ += asker_->repliesOwed;
    dismissedAt_ = now;
  }
  asker_.reset();
  held_.clear();
  heldBytes_ = 0;
  offered_.clear();
}

void Replies::add(const std::string& reply, Clock::time_point now) {
  const size_t counts = answersSureQuery(reply) ? 1 : 0;
  if (owedToDismissed_ > 0) {
    owedToDismissed_ -= counts;
    return;
  }
  if (!asker_) return;
  asker_->repliesOwed -= std::min(asker_->repliesOwed, counts);
  asker_->wasAnswered = true;
  if (reply.empty() || reply.size() > kMostBytesAtOnce) return;
  if (held_.empty() && offered_.empty()) {
    heldSince_ = now;
    misses_ = 0;
  }
  held_.push_back(reply);
  heldBytes_ += reply.size();
  dropExcess();
}

// The oldest go, since whoever still waits has asked last.
void Replies::dropExcess() {
  for (; heldBytes_ > kMostHeldReplyBytes; held_.pop_front()) heldBytes_ -= held_.front().size();
}

std::vector<std::string> Replies::offer(Reader reader, Clock::time_point now) {
  const bool isForNobody = reader == Reader::Nobody;
  if (!asker_ || held_.empty()) return {};
  if (isForNobody && now - heldSince_ < kFirstHoldForNobody * (1 << misses_)) return {};
  size_t room = kMostBytesAtOnce;
  for (; !held_.empty() && held_.front().size() <= room; held_.pop_front()) {
    room -= held_.front().size();
    heldBytes_ -= held_.front().size();
    offered_.push_back(std::move(held_.front()));
  }
  if (isForNobody) offerEndsAt_ = now + kOfferToNobody;
  if (!isForNobody) asker_->listens = true;
  return offered_;
}

void Replies::endOffer(bool wasRead, Clock::time_point now) {
  offerEndsAt_.reset();
  const std::vector<std::string> offered = std::exchange(offered_, {});
  if (!asker_ || offered.empty()) return;
  heldSince_ = now;
  misses_ = wasRead ? 0 : std::min(misses_ + 1, kMostDoublingsOfHold);
  if (wasRead) return;
  held_.insert(held_.begin(), offered.begin(), offered.end());
  for (const std::string& reply : offered) heldBytes_ += reply.size();
  dropExcess();
}

bool Replies::areAwaited(Clock::time_point now) const {
  if (!asker_) return false;
  if (!held_.empty()) return true;
  if (asker_->repliesOwed > 0) return now - asker_->askedAt < kWaitForSureReply;
  return !asker_->wasAnswered && now - asker_->askedAt < kWaitForUnsureReply;
}

}  // namespace procguard::posix
