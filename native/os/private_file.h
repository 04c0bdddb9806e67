// A file that only this user may read, if it is new, and that no child inherits.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "os/result.h"

namespace procguard::os {

class PrivateFile {
 public:
  virtual ~PrivateFile() = default;

  // Either may fail after it has written a part.
  virtual Status writeAt(uint64_t offset, std::string_view bytes) = 0;
  virtual Status append(std::string_view bytes) = 0;
  // For as long as it is open, which the end of the process sees to.
  virtual Status lock() = 0;
};

// Fails if it exists.
Result<std::unique_ptr<PrivateFile>> createFile(const std::string& path);
Result<std::unique_ptr<PrivateFile>> openToAppend(const std::string& path);

// It tells the same to a process in another namespace.
Result<bool> isLocked(const std::string& path);

}  // namespace procguard::os
