#include "linux/shelf.h"

#include <fcntl.h>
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
  enum class Kind : int { Take, ClearFlags, Close } kind = Kind::Take;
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
// would take its numbers for those of the process.
Numbers runErrand(Envelope& received) {
  const bool takes = received.errand.kind == Errand::Kind::Take;
  const Numbers numbers = takes ? received.enclosed() : received.errand.numbers;
  if (takes && numbers.back() >= 0) return numbers;
  for (const int number : numbers) {
    if (received.errand.kind == Errand::Kind::ClearFlags) {
      syscall(SYS_fcntl, number, F_SETFL, 0);
    } else {
      syscall(SYS_close, number);
    }
  }
  return kNotShelved;
}

void serveShelf(int door) {
  const auto reply = [door](Numbers numbers) {
    syscall(SYS_sendto, door, &numbers, sizeof numbers, MSG_NOSIGNAL, nullptr, 0);
  };
  // The first reply says whether there is a shelf.
  if (!closeRange(door + 1, kLastDescriptor, kUnshareTable)) return reply(kNotShelved);
  if (door > 0) closeRange(0, door - 1);
  reply({});
  for (;;) {
    Envelope received;
    const auto receive = [&] { return syscall(SYS_recvmsg, door, &received.message, 0); };
    if (retryInterrupted(receive) <= 0) return;
    reply(runErrand(received));
  }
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
    return door_ && retryInterrupted(post) > 0 ? awaitReply(door_) : kNotShelved;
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
  Shelf::get().send({Errand::Kind::Close, numbers_});
}

void ShelvedPair::clearFlags() const {
  Shelf::get().send({Errand::Kind::ClearFlags, numbers_});
}

}  // namespace procguard::posix
