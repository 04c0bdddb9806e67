// A new file takes its access list from its folder, which the ledger has checked.
#include "os/private_file.h"

#include "win32/errors.h"
#include "win32/handle.h"
#include "win32/paths.h"
#include "win32/text.h"

namespace procguard::os {
namespace {

constexpr uint64_t kEndOfFile = UINT64_MAX;
// A locked byte cannot be read, so it is one that no file of ours has.
constexpr uint64_t kLockedByte = uint64_t{1} << 62;

OVERLAPPED placeAt(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

class HandleFile final : public PrivateFile {
 public:
  explicit HandleFile(win32::Handle file) : file_(std::move(file)) {}

  Status writeAt(uint64_t offset, std::string_view bytes) override {
    OVERLAPPED place = placeAt(offset);
    DWORD count = 0;
    if (WriteFile(file_.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count, &place))
      return Done{};
    return win32::lastError("write");
  }

  Status append(std::string_view bytes) override { return writeAt(kEndOfFile, bytes); }

  // It waits only for somebody's isLocked().
  Status lock() override {
    OVERLAPPED place = placeAt(kLockedByte);
    if (LockFileEx(file_.get(), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &place)) return Done{};
    return win32::lastError("LockFileEx");
  }

 private:
  const win32::Handle file_;
};

win32::Handle openShared(const std::string& path, DWORD access, DWORD creation) {
  return win32::Handle(CreateFileW(win32::withoutLengthLimit(win32::widen(path)).c_str(), access,
                                   FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                   creation, FILE_ATTRIBUTE_NORMAL, nullptr));
}

Result<std::unique_ptr<PrivateFile>> openToWrite(const std::string& path, DWORD creation) {
  win32::Handle file = openShared(path, GENERIC_WRITE, creation);
  if (!file) return win32::lastError("open");
  return {std::make_unique<HandleFile>(std::move(file))};
}

}  // namespace

Result<std::unique_ptr<PrivateFile>> createFile(const std::string& path) {
  return openToWrite(path, CREATE_NEW);
}

Result<std::unique_ptr<PrivateFile>> openToAppend(const std::string& path) {
  return openToWrite(path, OPEN_ALWAYS);
}

Result<bool> isLocked(const std::string& path) {
  const win32::Handle file = openShared(path, GENERIC_READ, OPEN_EXISTING);
  if (!file) return win32::lastError("open");
  OVERLAPPED place = placeAt(kLockedByte);
  if (LockFileEx(file.get(), LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place)) {
    UnlockFileEx(file.get(), 0, 1, 0, &place);
    return false;
  }
  if (GetLastError() == ERROR_LOCK_VIOLATION) return true;
  return win32::lastError("LockFileEx");
}

}  // namespace procguard::os
