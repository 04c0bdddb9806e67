#include "win32/pseudo_console.h"

#include <algorithm>

#include "os/thread.h"
#include "win32/errors.h"
#include "win32/exported.h"

namespace procguard::win32 {
namespace {

struct ConPty {
  using Create = HRESULT WINAPI(COORD, HANDLE, HANDLE, DWORD, void**);
  using Resize = HRESULT WINAPI(void*, COORD);
  using Close = void WINAPI(void*);

  Create* create = exported<Create>(L"kernel32.dll", "CreatePseudoConsole");
  Resize* resize = exported<Resize>(L"kernel32.dll", "ResizePseudoConsole");
  Close* close = exported<Close>(L"kernel32.dll", "ClosePseudoConsole");
};

const ConPty& conPty() {
  static const ConPty functions;
  return functions;
}

COORD toCoordinates(os::TerminalSize size) {
  const auto fitted = [](int cells) { return static_cast<SHORT>(std::min<int>(cells, MAXSHORT)); };
  return {fitted(size.columns), fitted(size.rows)};
}

os::Error fromResult(HRESULT result, const char* call) {
  SetLastError(result == E_NOTIMPL ? ERROR_NOT_SUPPORTED : HRESULT_CODE(result));
  return lastError(call);
}

}  // namespace

bool hasPseudoConsoles() {
  return conPty().create != nullptr;
}

os::Result<std::shared_ptr<PseudoConsole>> PseudoConsole::open(os::TerminalSize size,
                                                               const Pipe& input,
                                                               const Pipe& output) {
  constexpr const char* kCall = "CreatePseudoConsole";
  if (!hasPseudoConsoles()) return os::Error{os::kNotSupported, kCall};
  Handle heldInput = duplicate(input.hostEnd.get());
  if (!heldInput) return lastError("DuplicateHandle");
  void* console = nullptr;
  const HRESULT result = conPty().create(toCoordinates(size), input.childEnd.get(),
                                         output.childEnd.get(), 0, &console);
  if (FAILED(result)) return fromResult(result, kCall);
  return std::make_shared<PseudoConsole>(console, std::move(heldInput));
}

os::Status PseudoConsole::resize(os::TerminalSize size) {
  const std::lock_guard lock(mutex_);
  if (console_ == nullptr) return os::Done{};
  const HRESULT result = conPty().resize(console_, toCoordinates(size));
  if (FAILED(result)) return fromResult(result, "resize");
  return os::Done{};
}

void PseudoConsole::hangUp() {
  const std::lock_guard lock(mutex_);
  if (console_ == nullptr) return;
  // Before Windows 11 24H2 this blocks until the event thread has read all of the output.
  if (os::startThread([console = console_] { conPty().close(console); })) console_ = nullptr;
}

}  // namespace procguard::win32
