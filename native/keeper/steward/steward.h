// The host of a lasting job's tree. It keeps the job's files and its lease, and tells guests of
// both.
#pragma once

#include <list>

#include "keeper/steward/archive.h"
#include "keeper/steward/guest.h"
#include "keeper/steward/json.h"

namespace procguard::steward {

// Thread-safe. A tree calls it under the tree's own lock, so it never calls the tree under its own.
class Steward final : public os::TreeSink, public std::enable_shared_from_this<Steward> {
 public:
  // `onAlone` is called a moment after anything has happened with no guest there.
  Steward(const Charter& charter, Archive archive, std::function<void()> onAlone);

  void start(os::TreeRequest request);
  // Returns once the tree has ended, and the guests have had time to hear of it.
  void awaitEnd();

  // Waits for the start. Null if that has failed.
  std::shared_ptr<os::Tree> tree();
  const os::StopRequest& politeStop() const { return politeStop_; }
  void stop(const os::StopRequest& request);
  // Stops the tree for a reason of the steward's own, which the result gives.
  void abort(const char* cause);

  void admit(const std::shared_ptr<Guest>& guest, std::string stewardsKey);
  void seeOff(const std::shared_ptr<Guest>& guest);
  void resumeOutput();

  // Empty for no end. Until this is called it is zero, so a job that nobody has recorded ends with
  // its first host.
  void setLease(std::optional<os::Milliseconds> lease);
  void resize(os::TerminalSize size);
  // The guest, if there is one, is told once the command has taken it.
  void write(std::string bytes, Guest* waiting);
  void endInput();
  // Each guest answers the same queries, and the first is heard.
  void answer(int64_t askedUntil, std::string_view replies);

  void update(os::TreeUpdate update) override;
  bool output(int slot, std::string bytes) override;
  void inputDrained(bool open) override;

 private:
  // These are called with the lock held. The first gives it up.
  void abort(const char* cause, std::unique_lock<std::mutex> lock);
  void note(const os::TreeUpdate& update);
  void record(Json event);
  SharedFrame toEvent(std::string json, int64_t line = -1);
  void restartLease();
  void noteIfAlone();
  bool someGuestIsFull() const;
  void watchFullGuests();

  const os::StopRequest politeStop_;
  const bool isDaemon_;
  const std::function<void()> onAlone_;
  const std::chrono::steady_clock::time_point startedAt_ = std::chrono::steady_clock::now();

  std::mutex mutex_;
  std::condition_variable changed_;
  Archive archive_;
  std::shared_ptr<os::Tree> tree_;
  // They came before the start had returned.
  std::vector<os::TreeUpdate> early_;
  std::list<std::shared_ptr<Guest>> guests_;
  std::optional<os::Milliseconds> lease_{0};
  int64_t lastPieceAt_ = 0;
  int64_t answeredUntil_ = 0;
  bool isInputOpen_;
  bool isStopping_ = false;
  bool hasExited_ = false;
  bool hasEnded_ = false;
  // A timer that is cancelled may still run, and must then find that its turn is past.
  uint64_t leaseTurn_ = 0;
  std::unique_ptr<os::Subscription> leaseTimer_;
  std::unique_ptr<os::Subscription> stallTimer_;
  std::unique_ptr<os::Subscription> aloneTimer_;
  std::unique_ptr<os::Subscription> failureTimer_;
};

}  // namespace procguard::steward
