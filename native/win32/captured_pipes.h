// The stdio that is served natively. Everything here is called on the event thread.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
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
  // Delivers the rest without pausing, and calls back when the last writer has closed the pipe.
  void readToEnd(std::function<void()> callback);
  // When output was last taken, or wanted again.
  std::chrono::steady_clock::time_point lastActivity();
  bool isPaused() const { return paused_; }
  // From now on output is read and dropped, so that those who write it can go on.
  void detach();
  // Null once its writers are gone and it is empty.
  HANDLE pipeIfFlowing() const;
  // Somebody else reads the pipe from now on.
  void giveUp();

 private:
  void awaitBytes();
  void finish();

  const int slot_;
  Handle pipe_;
  std::shared_ptr<os::TreeSink> sink_;
  BlockingOperation read_;
  std::function<void()> onEnd_;
  std::chrono::steady_clock::time_point lastActivity_;
  bool paused_ = false;
  bool waiting_ = false;
};

class CapturedInput : public std::enable_shared_from_this<CapturedInput> {
 public:
  CapturedInput(Handle pipe, std::shared_ptr<os::TreeSink> sink);

  void write(std::string bytes);
  // The sink does not hear of it, and it is dropped if much is waiting.
  void interject(std::string bytes);
  void end();
  void detach();

 private:
  void enqueue(std::string bytes);
  void writeNext();
  void finishWrite(bool succeeded);

  Handle pipe_;
  std::shared_ptr<os::TreeSink> sink_;
  // While it is not empty, the first entry is being written.
  std::deque<std::string> queue_;
  size_t written_ = 0;
  bool sinkIsWaiting_ = false;
  bool ending_ = false;
};

}  // namespace procguard::win32
