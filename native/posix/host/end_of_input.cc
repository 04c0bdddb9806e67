#include "posix/host/end_of_input.h"

namespace procguard::posix {
namespace {

// A program that is still drawing may be about to ask the terminal something.
constexpr Milliseconds kQuietForKeyReader{100};
// To such a program it is a key like any other, which it may never take for the end.
constexpr int kMostToKeyReader = 4;
constexpr Milliseconds kFirstOfferPause{10};
constexpr int kMostDoublings = 6;
constexpr Milliseconds kPauseForNobody{2000};
constexpr Milliseconds kLongestOffer{100};
constexpr Milliseconds kShortestOffer{2};
constexpr int kPausePerBlindOffer = 20;

Milliseconds pauseBeforeOffer(Reader reader, int misses) {
  if (reader == Reader::Nobody) return kPauseForNobody;
  if (reader == Reader::Blocked || (reader == Reader::Polling && misses == 0)) return {};
  return kFirstOfferPause * (1 << misses);
}

}  // namespace

bool EndOfInput::suits(bool readsLines, Clock::duration quietFor) {
  if (readsLines) readAsKey_ = 0;
  return readsLines || (readAsKey_ < kMostToKeyReader && quietFor >= kQuietForKeyReader);
}

bool EndOfInput::offer(Reader reader, bool readsLines, Clock::time_point now) {
  const Milliseconds pause = pauseBeforeOffer(reader, misses_);
  if (now - lastOfferEnded_ < pause) return false;
  const bool isSeen = reader == Reader::Blocked || reader == Reader::Polling;
  offerEndsAt_ =
      now + (isSeen ? kLongestOffer : std::max(pause / kPausePerBlindOffer, kShortestOffer));
  isOfferedAsKey_ = !readsLines;
  return true;
}

void EndOfInput::endOffer(bool wasRead, Clock::time_point now) {
  offerEndsAt_.reset();
  lastOfferEnded_ = now;
  misses_ = wasRead ? 0 : std::min(misses_ + 1, kMostDoublings);
  if (wasRead && isOfferedAsKey_) ++readAsKey_;
}

}  // namespace procguard::posix
