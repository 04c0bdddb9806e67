#include "keeper/posix/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <charconv>
#include <csignal>
#include <span>
#include <vector>

#include "os/tree_relay.h"
#include "posix/kernel/channels.h"
#include "posix/wire/relay_descriptors.h"

namespace procguard::keeper {
namespace {

using posix::kRelaysLink;
using posix::kRelaysLog;

// As in the host: a log whose reader takes nothing for so long must not hold the command for ever.
constexpr int kLogPatienceMs = 10'000;
// More than a pipe of ours or a terminal holds, so that a turn ends however fast the writer is.
constexpr size_t kMostBytesOfTurn = size_t{1024} * 1024;

bool receiveFromHost(std::span<char> room) {
  while (!room.empty()) {
    pollfd link{.fd = kRelaysLink, .events = POLLIN};
    poll(&link, 1, -1);
    const ssize_t count = read(kRelaysLink, room.data(), room.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return false;
    if (count > 0) room = room.subspan(static_cast<size_t>(count));
  }
  return true;
}

class Copier {
 public:
  explicit Copier(int outputs) {
    for (int index = 0; index < outputs; ++index)
      flowing_.push_back(posix::kRelaysFirstOutput + index);
  }

  // False if the host has given up.
  bool logBacklog() {
    os::RelayLength length = 0;
    if (!receiveFromHost({reinterpret_cast<char*>(&length), sizeof length})) return false;
    std::string backlog(length, '\0');
    if (!receiveFromHost(backlog)) return false;
    log(backlog);
    return true;
  }

  void run() {
    while (!flowing_.empty()) {
      std::vector<pollfd> watched{{.fd = link_.get(), .events = POLLIN}};
      for (const int output : flowing_) watched.push_back({.fd = output, .events = POLLIN});
      poll(watched.data(), watched.size(), -1);
      // One that has ended stays open all the same: to close a terminal would hang it up.
      std::erase_if(flowing_, [this](int output) { return !copyFrom(output); });
      if (watched.front().revents != 0) answer();
    }
    answer();
  }

 private:
  // False at the end of the stream, which for a terminal is EIO.
  bool copyFrom(int output) {
    for (size_t copied = 0; copied < kMostBytesOfTurn;) {
      const ssize_t count = read(output, buffer_.data(), buffer_.size());
      if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
      log({buffer_.data(), static_cast<size_t>(count)});
      copied += static_cast<size_t>(count);
    }
    return true;
  }

  // After a failure nothing more is written, so the file has no gap.
  void log(std::string_view bytes) {
    while (log_ && !bytes.empty()) {
      const ssize_t count = write(log_.get(), bytes.data(), bytes.size());
      pollfd room{.fd = log_.get(), .events = POLLOUT};
      if (count >= 0) {
        bytes.remove_prefix(static_cast<size_t>(count));
      } else if (errno != EAGAIN && errno != EINTR) {
        giveUpLog(-errno);
      } else if (poll(&room, 1, kLogPatienceMs) == 0) {
        giveUpLog(-ETIMEDOUT);
      }
    }
  }

  void giveUpLog(int error) {
    failure_ = error;
    log_.reset();
  }

  void answer() {
    if (!link_) return;
    // A socket that is closed with unread bytes gives its peer an error before the answer.
    char question = 0;
    recv(link_.get(), &question, 1, MSG_DONTWAIT);
    posix::sendSome(link_.get(), {reinterpret_cast<const char*>(&failure_), sizeof failure_});
    link_.reset();
  }

  posix::Descriptor link_{kRelaysLink};
  posix::Descriptor log_{fcntl(kRelaysLog, F_GETFD) < 0 ? -1 : kRelaysLog};
  std::vector<int> flowing_;
  os::RelayAnswer failure_ = 0;
  std::array<char, 65536> buffer_{};
};

}  // namespace

int runRelay(std::string_view outputCount) {
  // What the tree prints as an enclosing guard stops it belongs in the log too.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  int outputs = 0;
  std::from_chars(outputCount.data(), outputCount.data() + outputCount.size(), outputs);
  posix::closeDescriptorsFrom(posix::kRelaysFirstOutput + outputs);
  // A working directory keeps its file system from being unmounted.
  [[maybe_unused]] const int moved = chdir("/");
  Copier copier(outputs);
  if (!copier.logBacklog()) return 2;
  copier.run();
  return 0;
}

}  // namespace procguard::keeper
