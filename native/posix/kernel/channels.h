// Pipes and sockets. Every descriptor made here is close-on-exec.
#pragma once

#include <string_view>

#include "os/result.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {

// Of a pipe, `first` reads and `second` writes.
using DescriptorPair = std::pair<Descriptor, Descriptor>;

os::Result<DescriptorPair> makePipe();
os::Result<DescriptorPair> makeSocketPair();
// Local streams. Each is empty on failure, and errno says why.
Descriptor makeSocket();
Descriptor acceptSocket(int listener);

// Like send(2), but never blocks and never raises SIGPIPE. Async-signal-safe.
ssize_t sendSome(int socket, std::string_view bytes);

void closeDescriptorsFrom(int lowest);

}  // namespace procguard::posix
