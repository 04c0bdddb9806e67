// ConPTY: a console whose conhost.exe talks terminal sequences over two pipes.
#pragma once

#include <memory>
#include <mutex>

#include "os/tree_streams.h"
#include "win32/pipes.h"

namespace procguard::win32 {

// From Windows 10 version 1809.
bool hasPseudoConsoles();

// Thread-safe. Its output goes on, whoever exits, until it is hung up.
class PseudoConsole {
 public:
  static os::Result<std::shared_ptr<PseudoConsole>> open(os::TerminalSize size, const Pipe& input,
                                                         const Pipe& output);
  PseudoConsole(void* console, Handle input) : console_(console), input_(std::move(input)) {}
  PseudoConsole(const PseudoConsole&) = delete;
  PseudoConsole& operator=(const PseudoConsole&) = delete;
  ~PseudoConsole() { hangUp(); }

  // For CreateProcess, before anybody can hang up.
  void* get() const { return console_; }
  // Does nothing once it is hung up.
  os::Status resize(os::TerminalSize size);
  // Those attached get CTRL_CLOSE_EVENT, and the output ends after what they have written.
  void hangUp();

 private:
  std::mutex mutex_;
  void* console_;
  // The end of its input would hang the console up.
  const Handle input_;
};

}  // namespace procguard::win32
