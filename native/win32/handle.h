// The owner of one kernel handle.
#pragma once

#include <memory>
#include <utility>

#include "win32/api.h"

namespace procguard::win32 {

class Handle {
 public:
  Handle() = default;
  // Windows has two values for "none", and both are taken as that.
  explicit Handle(HANDLE owned) : value_(owned == INVALID_HANDLE_VALUE ? nullptr : owned) {}
  Handle(Handle&& other) noexcept : value_(other.release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() {
    if (value_ != nullptr) CloseHandle(value_);
  }

  explicit operator bool() const { return value_ != nullptr; }
  HANDLE get() const { return value_; }
  HANDLE release() { return std::exchange(value_, nullptr); }

 private:
  HANDLE value_ = nullptr;
};

using SharedHandle = std::shared_ptr<const Handle>;

inline SharedHandle share(Handle handle) {
  return std::make_shared<const Handle>(std::move(handle));
}

// Empty on failure. An `access` of zero keeps the original's.
inline Handle duplicate(HANDLE original, bool inheritable = false, DWORD access = 0) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), original, GetCurrentProcess(), &copy, access, inheritable,
                  access == 0 ? DUPLICATE_SAME_ACCESS : 0);
  return Handle(copy);
}

inline bool isSignaled(HANDLE object) {
  return WaitForSingleObject(object, 0) == WAIT_OBJECT_0;
}

}  // namespace procguard::win32
