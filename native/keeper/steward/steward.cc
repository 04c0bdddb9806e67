#include "keeper/steward/steward.h"

#include <algorithm>

#include "common/tree_start.h"
#include "os/process_table.h"
#include "policy/fate.h"

namespace procguard::steward {
namespace {

using std::chrono::duration_cast;

constexpr os::Milliseconds kStallInterval{500};
constexpr os::Milliseconds kAloneDelay{50};
// A guest that has not heard of the end by then finds it in the files.
constexpr os::Milliseconds kLongestFarewell{500};

}  // namespace

Steward::Steward(const Charter& charter, Archive archive, std::function<void()> onAlone)
    : politeStop_(charter.request.policy.stop),
      isDaemon_(charter.isDaemon),
      onAlone_(std::move(onAlone)),
      archive_(std::move(archive)),
      isInputOpen_(charter.request.stdio.front().kind != os::StdioSlot::Kind::Ignore) {}

void Steward::start(os::TreeRequest request) {
  const auto outcome =
      std::make_shared<TreeStart>(StartOrder{std::move(request)}, shared_from_this())->runHere();
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  if (!outcome.started) {
    Json event = Json().object("failed", toJson(outcome.started.error()));
    record(outcome.timedOut ? event.text("timedOut", "timeout") : event);
    hasExited_ = hasEnded_ = true;
    return;
  }
  tree_ = outcome.started->tree;
  Json event = Json().object("started", toJson(*outcome.started));
  if (const auto& keeper = outcome.started->keeper) {
    const auto row = os::readProcess(*keeper, os::Detail::Marker);
    if (row && policy::isKeeper(row->name)) event.object("keeper", toJson(row->ref()));
  }
  record(event);
  for (const os::TreeUpdate& update : std::exchange(early_, {})) note(update);
  restartLease();
}

void Steward::awaitEnd() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return hasEnded_ && hasExited_; });
  for (const auto& guest : guests_) guest->dismiss();
  changed_.wait_for(lock, kLongestFarewell, [this] { return guests_.empty(); });
}

std::shared_ptr<os::Tree> Steward::tree() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return tree_ || hasEnded_; });
  return tree_;
}

void Steward::stop(const os::StopRequest& request) {
  std::unique_lock lock(mutex_);
  isStopping_ = true;
  lock.unlock();
  tree()->stop(request);
}

void Steward::abort(const char* cause) {
  abort(cause, std::unique_lock(mutex_));
}

void Steward::abort(const char* cause, std::unique_lock<std::mutex> lock) {
  if (hasEnded_ || !tree_ || std::exchange(isStopping_, true)) return;
  record(Json().text("abortedBy", cause));
  lock.unlock();
  tree()->stop(politeStop_);
}

void Steward::admit(const std::shared_ptr<Guest>& guest, std::string stewardsKey) {
  const std::lock_guard lock(mutex_);
  const auto end = static_cast<int64_t>(archive_.output().end());
  guest->post(std::make_shared<Frame>(
      Frame{FrameKind::Welcome, {kLinkVersion, end, lastPieceAt_}, std::move(stewardsKey)}));
  int64_t line = 0;
  for (const std::string& event : archive_.events()) guest->post(toEvent(event, line++));
  guest->post(toEvent(Json().flag("isCaughtUp", true).spelt()));
  if (hasEnded_ && hasExited_) guest->dismiss();
  guests_.push_back(guest);
  restartLease();
}

void Steward::seeOff(const std::shared_ptr<Guest>& guest) {
  guest->dismiss();
  std::unique_lock lock(mutex_);
  guests_.remove(guest);
  noteIfAlone();
  restartLease();
  changed_.notify_all();
  lock.unlock();
  resumeOutput();
}

void Steward::resumeOutput() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<os::Tree> tree = tree_;
  const bool resumes = !someGuestIsFull();
  lock.unlock();
  if (tree) tree->noteReading();
  if (tree && resumes) tree->streams().resumeOutput();
}

void Steward::setLease(std::optional<os::Milliseconds> lease) {
  const std::lock_guard lock(mutex_);
  lease_ = lease;
  restartLease();
}

void Steward::resize(os::TerminalSize size) {
  std::unique_lock lock(mutex_);
  archive_.output().noteSize(size);
  const Json cells = Json().number("columns", size.columns).number("rows", size.rows);
  const SharedFrame frame = toEvent(Json().object("resized", cells).spelt());
  for (const auto& guest : guests_) guest->post(frame);
  lock.unlock();
  static_cast<void>(tree()->streams().resize(size));
}

void Steward::write(std::string bytes, Guest* waiting) {
  std::unique_lock lock(mutex_);
  const bool isOpen = isInputOpen_;
  if (waiting != nullptr) waiting->awaitsInput = isOpen;
  if (waiting != nullptr && !isOpen)
    waiting->post(toEvent(Json().flag("inputOpen", false).spelt()));
  lock.unlock();
  if (isOpen) tree()->streams().writeInput(std::move(bytes));
}

void Steward::endInput() {
  std::unique_lock lock(mutex_);
  isInputOpen_ = false;
  lock.unlock();
  tree()->streams().endInput();
}

void Steward::answer(int64_t askedUntil, std::string_view replies) {
  std::unique_lock lock(mutex_);
  if (askedUntil <= answeredUntil_) return;
  answeredUntil_ = askedUntil;
  lock.unlock();
  for (size_t end = 0; (end = replies.find('\0')) != std::string_view::npos;) {
    tree()->streams().answer(std::string(replies.substr(0, end)));
    replies.remove_prefix(end + 1);
  }
}

void Steward::update(os::TreeUpdate update) {
  const std::lock_guard lock(mutex_);
  if (!tree_) return early_.push_back(std::move(update));
  note(update);
}

bool Steward::output(int slot, std::string bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes.empty()) return true;
  lastPieceAt_ = static_cast<int64_t>(archive_.output().end());
  const auto failure = archive_.addOutput(slot, bytes);
  const auto frame =
      std::make_shared<Frame>(Frame{FrameKind::Output, {lastPieceAt_, slot}, std::move(bytes)});
  for (const auto& guest : guests_) guest->post(frame);
  if (failure) record(Json().object("logFailed", toJson(*failure)));
  noteIfAlone();
  if (!someGuestIsFull()) return true;
  if (!stallTimer_) watchFullGuests();
  return false;
}

void Steward::inputDrained(bool open) {
  const std::lock_guard lock(mutex_);
  const SharedFrame frame = toEvent(Json().flag("inputOpen", open).spelt());
  isInputOpen_ = isInputOpen_ && open;
  for (const auto& guest : guests_) {
    if (std::exchange(guest->awaitsInput, false)) guest->post(frame);
  }
}

void Steward::note(const os::TreeUpdate& update) {
  record(toJson(update));
  isStopping_ = isStopping_ || update.timedOut;
  hasEnded_ = hasEnded_ || update.end;
  // A leader that survives the stop will not report an exit.
  hasExited_ = hasExited_ || update.exit ||
               (update.end && !(update.end->survivors.empty() && update.end->unverified.empty()));
  if (isDaemon_ && update.exit && update.exit->code != 0 && !hasEnded_) {
    failureTimer_ = os::after(os::Milliseconds(0), [this] { tree()->stop(politeStop_); });
  }
  changed_.notify_all();
}

void Steward::record(Json event) {
  const auto elapsed = std::chrono::steady_clock::now() - startedAt_;
  const auto line = static_cast<int64_t>(archive_.events().size());
  event.number("cursor", static_cast<int64_t>(archive_.output().end()));
  archive_.addEvent(event.number("at", duration_cast<os::Milliseconds>(elapsed).count()).spelt());
  const SharedFrame frame = toEvent(archive_.events().back(), line);
  for (const auto& guest : guests_) guest->post(frame);
}

SharedFrame Steward::toEvent(std::string json, int64_t line) {
  const auto end = static_cast<int64_t>(archive_.output().end());
  return std::make_shared<Frame>(Frame{FrameKind::Event, {end, line}, std::move(json)});
}

void Steward::restartLease() {
  const uint64_t turn = ++leaseTurn_;
  leaseTimer_.reset();
  if (!guests_.empty() || !tree_ || hasEnded_) return archive_.output().noteLeaseEnd(0);
  if (!lease_) return archive_.output().noteLeaseEnd(Ring::kNever);
  const auto end = std::chrono::system_clock::now().time_since_epoch() + *lease_;
  archive_.output().noteLeaseEnd(
      static_cast<uint64_t>(duration_cast<os::Milliseconds>(end).count()));
  leaseTimer_ = os::after(*lease_, [this, turn] {
    std::unique_lock lock(mutex_);
    if (turn == leaseTurn_) abort("lease", std::move(lock));
  });
}

void Steward::noteIfAlone() {
  if (!guests_.empty() || aloneTimer_) return;
  aloneTimer_ = os::after(kAloneDelay, [this] {
    const std::lock_guard lock(mutex_);
    aloneTimer_.reset();
    onAlone_();
  });
}

bool Steward::someGuestIsFull() const {
  return std::ranges::any_of(guests_, &Guest::isFull);
}

void Steward::watchFullGuests() {
  stallTimer_ = os::after(kStallInterval, [this] {
    std::unique_lock lock(mutex_);
    for (const auto& guest : guests_) guest->passOverIfStalled();
    stallTimer_.reset();
    if (someGuestIsFull()) watchFullGuests();
    lock.unlock();
    resumeOutput();
  });
}

}  // namespace procguard::steward
