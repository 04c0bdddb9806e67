// The descriptors that JavaScript uses belong to the host's C runtime, which is not ours. They are
// reached through libuv's functions, where the host exports them.
#pragma once

#include "os/result.h"
#include "win32/handle.h"

namespace procguard::win32 {

bool canMakeHostDescriptors();

// Borrowed. Null if the descriptor is not open or cannot be reached.
HANDLE hostHandle(int descriptor);

os::Result<int> makeHostDescriptor(Handle handle);
void closeHostDescriptor(int descriptor);

}  // namespace procguard::win32
