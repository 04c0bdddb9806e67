// The stdio that is served natively. Everything here is called on the event thread.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "os/tree.h"
#include "win32/pipes.h"

namespace procguard::win32 {

// Keeps itself alive until the last writer has closed the pipe.
class CapturedOutput : public std::enable_shared_from_this<CapturedOutput> {
 public:
  CapturedOutput(int slot, Handle pipe, std::shared_ptr<os::TreeSink> sink);

  void resume();
  // Delivers what is in the pipe now, even while paused.
  void flush();
  // From now on output is read and dropped, so that those who write it can go on.
  void detach();

 private:
  void awaitBytes();

  const int slot_;
  Handle pipe_;
  std::shared_ptr<os::TreeSink> sink_;
  BlockingOperation read_;
  bool paused_ = false;
  bool waiting_ = false;
};

class CapturedInput : public std::enable_shared_from_this<CapturedInput> {
 public:
  CapturedInput(Handle pipe, std::shared_ptr<os::TreeSink> sink);

  void write(std::string bytes);
  void end();
  void detach();

 private:
  void writeNext();
  void finishWrite(bool succeeded);

  Handle pipe_;
  std::shared_ptr<os::TreeSink> sink_;
  // While it is not empty, the first entry is being written.
  std::deque<std::string> queue_;
  size_t written_ = 0;
  bool ending_ = false;
};

}  // namespace procguard::win32
