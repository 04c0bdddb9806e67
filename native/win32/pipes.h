// Named pipes, because an anonymous one cannot do overlapped I/O.
#pragma once

#include <string>

#include "os/result.h"
#include "win32/handle.h"

namespace procguard::win32 {

// What the child does with its end.
struct PipeUse {
  bool reads = false;
  bool writes = false;
  bool overlapped = false;
};

struct Pipe {
  // Overlapped. Empty if the host has yet to connect by name.
  Handle hostEnd;
  Handle childEnd;
  uint32_t serial = 0;
};

os::Result<Pipe> connectedPipe(PipeUse use);
// The child's end fails every read and write until the host has connected.
os::Result<Pipe> listeningPipe(PipeUse use);
// Blocks until somebody connects to a listening pipe. False if that was another process.
bool awaitHost(HANDLE childEnd);

std::wstring pipePath(uint32_t serial);
bool isPipeWithSerial(HANDLE handle, uint32_t serial);

// For GetOverlappedResult. The operation sends no packet to a completion port.
class BlockingOperation {
 public:
  OVERLAPPED* get() { return &overlapped_; }
  // `begun` is what the call that took get() has just returned.
  bool finish(HANDLE file, BOOL begun, DWORD& bytes);

 private:
  Handle event_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  OVERLAPPED overlapped_{
      .hEvent = reinterpret_cast<HANDLE>(reinterpret_cast<uintptr_t>(event_.get()) | 1)};
};

}  // namespace procguard::win32
