// A tree's stdin, where that is a pipe or a socket.
#pragma once

#include <deque>

#include "os/event_thread.h"
#include "posix/host/child_input.h"
#include "posix/host/pipe_room.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

class PipeInput final : public ChildInput {
 public:
  PipeInput(Descriptor pipe, os::TreeSink& sink, UnderLock underLock);

  void write(std::string bytes) override;
  void end() override;
  void close() override;
  std::optional<AwaitedInput> describeIfIdle() override;

 private:
  void watch();
  void serve();
  bool writeQueued();
  void closePipe();

  Descriptor pipe_;
  os::TreeSink& sink_;
  UnderLock underLock_;
  std::unique_ptr<os::Subscription> watch_;
  std::deque<std::string> unwritten_;
  // Of the first of those.
  size_t written_ = 0;
  bool hasEnded_ = false;
  // Made once the pipe has filled.
  std::optional<PipeRoom> room_;
};

}  // namespace procguard::posix
