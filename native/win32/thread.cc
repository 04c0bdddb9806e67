#include "os/thread.h"

#include "win32/errors.h"
#include "win32/handle.h"

namespace procguard::os {
namespace {

DWORD WINAPI runBody(void* body) {
  const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(body));
  (*owned)();
  return 0;
}

// Our threads outlive the Worker that loaded the addon, whose end would unload their code.
bool pinModule() {
  static const wchar_t kInThisModule = 0;
  HMODULE module = nullptr;
  return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                            &kInThisModule, &module);
}

}  // namespace

Status startThread(std::function<void()> body) {
  if (!pinModule()) return win32::lastError("GetModuleHandleExW");
  auto owned = std::make_unique<std::function<void()>>(std::move(body));
  const win32::Handle thread(CreateThread(nullptr, 0, runBody, owned.get(), 0, nullptr));
  if (!thread) return win32::lastError("CreateThread");
  static_cast<void>(owned.release());
  return Done{};
}

}  // namespace procguard::os
