#include "os/private_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "posix/sys/descriptor.h"

namespace procguard::os {
namespace {

class DescriptorFile final : public PrivateFile {
 public:
  explicit DescriptorFile(posix::Descriptor file) : file_(std::move(file)) {}

  Status writeAt(uint64_t offset, std::string_view bytes) override {
    const uint64_t end = offset + bytes.size();
    return writeAll(bytes, [&](std::string_view rest) {
      return pwrite(file_.get(), rest.data(), rest.size(), static_cast<off_t>(end - rest.size()));
    });
  }

  Status append(std::string_view bytes) override {
    return writeAll(bytes, [&](auto rest) { return write(file_.get(), rest.data(), rest.size()); });
  }

  // It waits only for somebody's isLocked().
  Status lock() override {
    if (posix::retryInterrupted([&] { return flock(file_.get(), LOCK_EX); }) == 0) return Done{};
    return posix::lastError("flock");
  }

 private:
  template <typename Write>
  static Status writeAll(std::string_view rest, Write writeSome) {
    while (!rest.empty()) {
      const ssize_t count = posix::retryInterrupted([&] { return writeSome(rest); });
      if (count < 0) return posix::lastError("write");
      rest.remove_prefix(static_cast<size_t>(count));
    }
    return Done{};
  }

  const posix::Descriptor file_;
};

// Without O_NONBLOCK, a named pipe in the file's place would hold the caller for ever.
posix::Descriptor openFile(const std::string& path, int flags) {
  return posix::Descriptor(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600));
}

Result<std::unique_ptr<PrivateFile>> openToWrite(const std::string& path, int flags) {
  posix::Descriptor file = openFile(path, O_WRONLY | O_CREAT | flags);
  if (!file) return posix::lastError("open");
  return {std::make_unique<DescriptorFile>(std::move(file))};
}

}  // namespace

Result<std::unique_ptr<PrivateFile>> createFile(const std::string& path) {
  return openToWrite(path, O_EXCL);
}

Result<std::unique_ptr<PrivateFile>> openToAppend(const std::string& path) {
  return openToWrite(path, O_APPEND);
}

Result<bool> isLocked(const std::string& path) {
  const posix::Descriptor file = openFile(path, O_RDONLY);
  if (!file) return posix::lastError("open");
  if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) return false;
  if (errno == EWOULDBLOCK) return true;
  return posix::lastError("flock");
}

}  // namespace procguard::os
