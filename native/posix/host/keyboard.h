// All that is typed into a pseudo-terminal: the user's input, its end, and the replies to queries.
// No event tells of a new reader, or of new modes, so it looks again and again while it has
// anything to type or to take back.
#pragma once

#include "posix/host/child_input.h"
#include "posix/host/end_of_input.h"
#include "posix/host/own_echoes.h"
#include "posix/host/reader_watch.h"
#include "posix/host/replies.h"
#include "posix/host/typed_input.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

class Keyboard final : public ChildInput {
 public:
  Keyboard(Descriptor master, Descriptor slave, os::TreeSink& sink, UnderLock underLock);

  void write(std::string bytes) override;
  void end() override;
  void close() override;
  std::optional<AwaitedInput> describeIfIdle() override;

  void answer(const std::string& reply);
  // Gets each chunk of the terminal's output first, and takes our own echoes out of it.
  void review(std::string& output);

 private:
  void stopTyping();
  void wake();
  void step();
  void planNextStep();
  bool isQueueEmpty();
  void refresh();
  Replies::Terminal terminal() const;
  Reader reader();
  bool hasUnreadOutput() const;

  void typeInput();
  void releaseHeldLine();
  void passSignalKey();
  void reportDrained(bool open);

  void typeReplies();
  void typeEndOfFile();
  std::string endOfFileKey() const;
  bool type(std::string_view keys);
  std::optional<Clock::time_point> offerEndsAt() const;
  void settleOffer();
  void endOffer(bool wasRead);

  Descriptor master_;
  // Held until the tree ends. Otherwise a command that closes its stdio would end the output, and
  // could not come back through /dev/tty.
  Descriptor slave_;
  os::TreeSink& sink_;
  UnderLock underLock_;
  std::unique_ptr<os::Subscription> timer_;
  // Set while the kernel takes no more.
  std::unique_ptr<os::Subscription> roomWatch_;

  TypedInput input_;
  bool owesDrained_ = false;
  Replies replies_;
  // Set once the input has ended.
  std::optional<EndOfInput> end_;
  QueryScanner scanner_;
  OwnEchoes echoes_;
  ReaderWatch readers_;
  // Replies or an end-of-file key, with nothing of the user's beside them. So they can be taken
  // back.
  size_t offeredBytes_ = 0;

  // As of the last refresh().
  termios modes_{};
  Clock::time_point now_;
  Clock::time_point inputWaitsSince_;
  Clock::time_point printedAt_;
  // Since then, the pauses between steps have been growing.
  Clock::time_point stirredAt_;
};

}  // namespace procguard::posix
