// Who else could change what a directory holds, where that is decided by an access list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/result.h"

namespace procguard::os {

struct Account {
  std::string id;
  // The id again, if the system knows no name for it.
  std::string name;
};

// The system and its administrators are never strangers: nothing can be kept from them.
struct DirectoryAccess {
  // This process's user.
  std::string userId;
  // An owner can always change the access list.
  std::optional<Account> foreignOwner;
  // Each is granted a right to write, add, delete or change permissions, on the directory or on
  // what is made in it. Entries that deny are not set against that.
  std::vector<Account> foreignWriters;
};

// Follows links. Fails with ENOTSUP on POSIX, where the caller has stat.
Result<DirectoryAccess> readDirectoryAccess(const std::string& path);

}  // namespace procguard::os
