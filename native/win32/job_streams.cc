#include "win32/job_streams.h"

#include <algorithm>
#include <future>

#include "win32/events.h"
#include "win32/host_descriptors.h"
#include "win32/start_relay.h"

namespace procguard::win32 {
namespace {

// The output's end may never come: another thread's CreateProcess can pick up the pipe.
constexpr os::Milliseconds kLongestDrain{5000};
// conhost.exe paints some 60 times a second.
constexpr os::Milliseconds kPaintingQuiet{100};
constexpr int kMostLooksForQuiet = 10;
// Ctrl-Z on a line of its own.
constexpr const char* kConsoleEndOfFile = "\x1a\r";

}  // namespace

void JobStreams::writeInput(std::string bytes) {
  if (!captured_.input) return;
  post([input = captured_.input, bytes = std::move(bytes)]() mutable {
    input->write(std::move(bytes));
  });
}

void JobStreams::endInput() {
  if (hasTerminal()) return writeInput(kConsoleEndOfFile);
  if (captured_.input) post([input = captured_.input] { input->end(); });
}

// conhost.exe passes on only the queries that it wants answered, and reads all that is typed.
void JobStreams::answer(const std::string& reply) {
  if (captured_.input) post([input = captured_.input, reply] { input->interject(reply); });
}

void JobStreams::resumeOutput() {
  for (const auto& output : captured_.outputs) post([output] { output->resume(); });
}

// A pseudo-console ends with the process that made it, whoever reads its pipe.
os::Result<std::shared_ptr<os::Relay>> JobStreams::relayOutput(const os::RelayOrder& order) {
  const HANDLE log = order.log ? hostHandle(*order.log) : nullptr;
  if (hasTerminal() || (order.log && log == nullptr)) return TreeStreams::relayOutput(order);
  const auto outcome = std::make_shared<std::promise<os::Result<std::shared_ptr<os::Relay>>>>();
  auto relayed = outcome->get_future();
  post([this, &order, log, outcome] { outcome->set_value(relayNow(order, log)); });
  return relayed.get();
}

os::Result<std::shared_ptr<os::Relay>> JobStreams::relayNow(const os::RelayOrder& order,
                                                            HANDLE log) {
  std::vector<HANDLE> flowing;
  for (const auto& output : captured_.outputs) {
    if (const HANDLE pipe = output->pipeIfFlowing()) flowing.push_back(pipe);
  }
  const std::string unlogged = order.takeUnlogged();
  if (flowing.empty() && unlogged.empty()) return std::shared_ptr<os::Relay>();
  auto relay = startRelay(order.keeperPath, log, flowing, unlogged);
  if (!relay) return relay;
  for (const auto& output : captured_.outputs) output->giveUp();
  return relay;
}

os::Status JobStreams::resize(os::TerminalSize size) {
  return hasTerminal() ? captured_.terminal->resize(size) : TreeStreams::resize(size);
}

void JobStreams::hangUp() const {
  if (hasTerminal()) captured_.terminal->hangUp();
}

JobStreams::Activity JobStreams::activity() const {
  Activity all;
  for (const auto& output : captured_.outputs) {
    all.lastTaken = std::max(all.lastTaken, output->lastActivity());
    all.isPaused = all.isPaused || output->isPaused();
  }
  return all;
}

void JobStreams::deliver(os::TreeUpdate update) {
  exited_ = exited_ || update.exit;
  // Whoever is kept has left the console.
  const bool isSettled = update.settled || update.end;
  ended_ = ended_ || isSettled;
  if (exited_ && ended_) hangUp();
  held_.push_back(std::move(update));
  if (!hasTerminal() || !exited_) return deliverHeld();
  // conhost.exe passes output on in its own time, and only the end of its pipe says that it has.
  if (!isSettled) return awaitQuiet(kMostLooksForQuiet);
  const auto proceed = [self = shared_from_this()] { self->deliverHeld(); };
  patience_ = os::after(kLongestDrain, proceed);
  captured_.outputs.front()->readToEnd(proceed);
}

// That pipe stays open for a leftover.
void JobStreams::awaitQuiet(int looksLeft) {
  const auto before = activity().lastTaken;
  patience_ = os::after(kPaintingQuiet, [self = shared_from_this(), before, looksLeft] {
    if (looksLeft > 1 && self->activity().lastTaken != before)
      return self->awaitQuiet(looksLeft - 1);
    self->deliverHeld();
  });
}

void JobStreams::deliverHeld() {
  patience_ = nullptr;
  for (os::TreeUpdate& update : std::exchange(held_, {})) {
    for (const auto& output : captured_.outputs) {
      output->flush();
      if (update.end) output->detach();
    }
    if (update.end && captured_.input) captured_.input->detach();
    if (update.end && !leftoversRelay_.empty() && !hasTerminal())
      static_cast<void>(relayNow({.keeperPath = leftoversRelay_}, nullptr));
    sink_->update(std::move(update));
  }
}

}  // namespace procguard::win32
