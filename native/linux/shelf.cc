#include "linux/shelf.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstring>
#include <mutex>

#include "linux/close_range.h"
#include "os/features.h"
#include "os/thread.h"
#include "posix/sys/blocked_signals.h"

namespace procguard::posix {
namespace {

using Numbers = ShelvedPair::Numbers;
constexpr Numbers kNotShelved{-1, -1};

struct Errand {
  enum class Kind : int { Take, Close, ClearFlagsAndClose } kind = Kind::Take;
  Numbers numbers = kNotShelved;
};

// An errand, with room for the descriptors of a `Take`.
struct Envelope {
  Errand errand;
  iovec body{&errand, sizeof errand};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Numbers))> rights{};
  msghdr message{};

  Envelope() {
    message.msg_iov = &body;
    message.msg_iovlen = 1;
    message.msg_control = rights.data();
    message.msg_controllen = sizeof rights;
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  void enclose(const Numbers& descriptors) {
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof descriptors);
    std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
  }

  // A table that is full takes fewer than were sent.
  Numbers enclosed() {
    Numbers descriptors = kNotShelved;
    if (cmsghdr* header = CMSG_FIRSTHDR(&message))
      std::memcpy(descriptors.data(), CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    return descriptors;
  }
};

// The shelf's thread makes bare system calls: whatever wraps the C library's, such as a sanitizer,
// would take its numbers for those of the process. It must not print, as 1 and 2 are shelved files.
Numbers runErrand(Envelope& received) {
  const Errand::Kind kind = received.errand.kind;
  const Numbers numbers =
      kind == Errand::Kind::Take ? received.enclosed() : received.errand.numbers;
  if (kind == Errand::Kind::Take && numbers.back() >= 0) return numbers;
  if (kind == Errand::Kind::ClearFlagsAndClose) {
    for (const int number : numbers) syscall(SYS_fcntl, number, F_SETFL, 0);
  }
  for (const int number : numbers) syscall(SYS_close, number);
  return kNotShelved;
}

bool takeTableWithOnly(int door) {
  // Before Linux 5.18, a table that is cut within a word forgets which of its last numbers are
  // used.
  constexpr int kLastInWord = 63;
  return closeRange((door | kLastInWord) + 1, kLastDescriptor, kUnshareTable) &&
         closeRange(door + 1, kLastDescriptor) && (door == 0 || closeRange(0, door - 1));
}

// Neither side may give up on a message: the other would wait for ever, or files stay open.
template <typename Call>
bool persist(Call call) {
  for (;; poll(nullptr, 0, 1)) {
    const auto result = retryInterrupted(call);
    if (result >= 0 || (errno != ENOBUFS && errno != ENOMEM)) return result > 0;
  }
}

void serveShelf(int door) {
  const auto reply = [door](Numbers numbers) {
    return persist([&] {
      return syscall(SYS_sendto, door, &numbers, sizeof numbers, MSG_NOSIGNAL, nullptr, 0);
    });
  };
  const auto serveOne = [&] {
    Envelope received;
    return persist([&] { return syscall(SYS_recvmsg, door, &received.message, 0); }) &&
           reply(runErrand(received));
  };
  // The first reply says whether there is a shelf.
  const bool hasTable = takeTableWithOnly(door);
  reply(hasTable ? Numbers{} : kNotShelved);
  if (!hasTable) return;
  while (serveOne()) {
  }
  // Somebody has closed the other end. The end of this thread would close all that it holds.
  syscall(SYS_close, door);
  for (;;) pause();
}

class Shelf {
 public:
  // Never destroyed: other threads may use it while the process exits.
  static Shelf& get() {
    static Shelf& shelf = *new Shelf;
    return shelf;
  }

  Numbers send(Errand errand) {
    // Our handler for fatal signals waits for the event thread, which may need this lock.
    const BlockedSignals blocked;
    const std::lock_guard lock(mutex_);
    if (!door_ && !isImpossible_) open();
    Envelope envelope;
    envelope.errand = errand;
    if (errand.kind == Errand::Kind::Take) {
      envelope.enclose(errand.numbers);
    } else {
      envelope.message.msg_controllen = 0;
    }
    const auto post = [&] { return sendmsg(door_.get(), &envelope.message, MSG_NOSIGNAL); };
    return door_ && persist(post) ? awaitReply(door_) : kNotShelved;
  }

 private:
  // After a shortage of descriptors or threads, the next errand tries again.
  void open() {
    auto ends = makeSocketPair();
    if (!ends || !os::startThread([door = ends->second.get()] { serveShelf(door); })) return;
    isImpossible_ = awaitReply(ends->first) == kNotShelved;
    if (!isImpossible_) door_ = std::move(ends->first);
  }

  static Numbers awaitReply(const Descriptor& door) {
    Numbers reply = kNotShelved;
    retryInterrupted([&] { return recv(door.get(), &reply, sizeof reply, MSG_WAITALL); });
    return reply;
  }

  std::mutex mutex_;
  Descriptor door_;
  bool isImpossible_ = os::isDisabled("shelf");
};

}  // namespace

std::unique_ptr<ShelvedPair> ShelvedPair::copyOf(const DescriptorPair& pair) {
  const Numbers numbers =
      Shelf::get().send({Errand::Kind::Take, {pair.first.get(), pair.second.get()}});
  return numbers == kNotShelved ? nullptr : std::make_unique<ShelvedPair>(numbers);
}

ShelvedPair::~ShelvedPair() {
  using enum Errand::Kind;
  Shelf::get().send({clearsFlags_ ? ClearFlagsAndClose : Close, numbers_});
}

}  // namespace procguard::posix
