// What a process has as its descriptors 0 to 2.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "os/process.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

struct StandardStream {
  enum class Kind : uint8_t { Other, File, Pipe, Socket, Terminal };
  Kind kind = Kind::Other;
  // Of a pipe: the same for all who hold the same end.
  uint64_t id = 0;
};
// One that is closed is Other. Empty if they cannot be read.
std::optional<std::array<StandardStream, 3>> readStandardStreams(os::Pid pid);

struct PipeEnd {
  int descriptor = 0;
  // These name the two ends, and compare only with each other.
  uint64_t self = 0;
  uint64_t peer = 0;
};
// Of any descriptor. None if the process cannot be read.
std::vector<PipeEnd> listPipeEnds(os::Pid pid);

// The id of a pipe of the caller's own. Zero if the descriptor is something else.
uint64_t pipeIdOf(int descriptor);

// Only on Linux: the id of the pipe that a process has as its stdin, or zero.
uint64_t inputPipeOf(os::Pid pid);

// A new read end of that pipe, if the process has it as this descriptor and the OS can make one.
Descriptor reopenPipe(os::Pid pid, int descriptor, uint64_t id);
bool canReopenPipes();

}  // namespace procguard::posix
