// See os/tree_relay.h and win32/start_relay.h. Each output has a thread that waits for it.
#include <algorithm>
#include <mutex>

#include "keeper/win32/commands.h"
#include "os/thread.h"
#include "os/tree_relay.h"
#include "win32/errors.h"
#include "win32/launch.h"
#include "win32/pipes.h"

namespace procguard::keeper {
namespace {

constexpr size_t kLargestRelayPiece = size_t{64} * 1024;

DWORD relayPieceOf(size_t bytes) {
  return static_cast<DWORD>(std::min(bytes, kLargestRelayPiece));
}

class Copier {
 public:
  explicit Copier(const std::vector<HANDLE>& stdio)
      : questions_(stdio[0]),
        answers_(stdio[1]),
        log_(stdio[2]),
        outputs_(stdio.begin() + 3, stdio.end()),
        flowing_(outputs_.size()) {}

  // It returns only if the host has given up, or a thread cannot be had.
  int run() {
    os::RelayLength length = 0;
    if (!receive({reinterpret_cast<char*>(&length), sizeof length})) return kKeeperFailed;
    std::string backlog(static_cast<size_t>(length), '\0');
    if (!receive(backlog)) return kKeeperFailed;
    log(std::exchange(backlog, {}));
    if (outputs_.empty()) finish();
    for (const HANDLE output : outputs_) {
      if (!os::startThread([this, output] { follow(output); })) return kKeeperFailed;
    }
    if (char question = 0; receive({&question, 1})) {
      const std::lock_guard lock(mutex_);
      for (const HANDLE output : outputs_) copyFrom(output);
      answer();
    }
    for (;;) Sleep(INFINITE);
  }

 private:
  bool receive(std::span<char> room) const {
    for (DWORD count = 0; !room.empty(); room = room.subspan(count)) {
      if (!ReadFile(questions_, room.data(), relayPieceOf(room.size()), &count, nullptr))
        return false;
    }
    return true;
  }

  // A read of no bytes only waits, so output is taken under the lock alone. The pipe is still bound
  // to the host's completion port, to which a BlockingOperation sends nothing.
  void follow(HANDLE output) {
    win32::BlockingOperation wait;
    char nowhere = 0;
    DWORD count = 0;
    while (wait.finish(output, ReadFile(output, &nowhere, 0, nullptr, wait.get()), count)) {
      const std::lock_guard lock(mutex_);
      copyFrom(output);
    }
    const std::lock_guard lock(mutex_);
    if (--flowing_ == 0) finish();
  }

  void copyFrom(HANDLE output) {
    DWORD available = 0;
    if (!PeekNamedPipe(output, nullptr, 0, nullptr, &available, nullptr)) return;
    for (DWORD count = 0; available > 0; available -= count) {
      const BOOL begun =
          ReadFile(output, buffer_.data(), relayPieceOf(available), nullptr, read_.get());
      if (!read_.finish(output, begun, count)) return;
      log({buffer_.data(), count});
    }
  }

  // After a failure nothing more is written, so the file has no gap.
  void log(std::string_view bytes) {
    for (DWORD count = 0; log_ != nullptr && !bytes.empty(); bytes.remove_prefix(count)) {
      if (WriteFile(log_, bytes.data(), relayPieceOf(bytes.size()), &count, nullptr)) continue;
      failure_ = win32::lastError("write").code;
      log_ = nullptr;
    }
  }

  void answer() {
    DWORD count = 0;
    if (answers_ != nullptr)
      WriteFile(std::exchange(answers_, nullptr), &failure_, sizeof failure_, &count, nullptr);
  }

  void finish() {
    answer();
    ExitProcess(0);
  }

  const HANDLE questions_;
  HANDLE answers_;
  HANDLE log_;
  const std::vector<HANDLE> outputs_;
  std::mutex mutex_;
  size_t flowing_;
  os::RelayAnswer failure_ = 0;
  win32::BlockingOperation read_;
  std::string buffer_ = std::string(kLargestRelayPiece, '\0');
};

}  // namespace

int relay() {
  // Never destroyed: its threads run until the process exits.
  static Copier& copier = *new Copier(win32::inheritedStdio());
  return copier.run();
}

}  // namespace procguard::keeper
