#include "win32/pipes.h"

#include <atomic>

#include "win32/errors.h"
#include "win32/process_queries.h"

namespace procguard::win32 {
namespace {

constexpr DWORD kBufferBytes = 64 * 1024;
constexpr int kMostAttempts = 64;

std::wstring pipeName(uint32_t serial) {
  static const uint64_t created = creationTime(GetCurrentProcess());
  return L"\\procguard-" + std::to_wstring(GetCurrentProcessId()) + L"-" +
         std::to_wstring(created) + L"-" + std::to_wstring(serial);
}

// One instance, and the first: so nobody else can be the server, or a second client.
os::Result<Handle> createServer(DWORD mode, uint32_t& serial) {
  static std::atomic<uint32_t> lastSerial;
  for (int attempt = 1;; ++attempt) {
    serial = ++lastSerial;
    Handle server(CreateNamedPipeW(
        pipePath(serial).c_str(), mode | FILE_FLAG_FIRST_PIPE_INSTANCE | WRITE_DAC,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kBufferBytes, kBufferBytes, 0, nullptr));
    if (server) return server;
    const bool taken = GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_PIPE_BUSY;
    if (!taken || attempt == kMostAttempts) return lastError("CreateNamedPipeW");
  }
}

DWORD childFlags(PipeUse use) {
  return use.overlapped ? FILE_FLAG_OVERLAPPED : 0;
}

}  // namespace

os::Result<Pipe> connectedPipe(PipeUse use) {
  Pipe pipe;
  // Inbound even if the child only reads: libuv needs that access to flush before it closes.
  auto server = createServer(
      (use.reads ? PIPE_ACCESS_DUPLEX : PIPE_ACCESS_INBOUND) | FILE_FLAG_OVERLAPPED, pipe.serial);
  if (!server) return server.error();
  pipe.hostEnd = std::move(*server);
  const DWORD access = (use.reads ? GENERIC_READ : FILE_READ_ATTRIBUTES) |
                       (use.writes ? GENERIC_WRITE : FILE_WRITE_ATTRIBUTES) | WRITE_DAC;
  const HANDLE client = CreateFileW(pipePath(pipe.serial).c_str(), access, 0, nullptr,
                                    OPEN_EXISTING, childFlags(use), nullptr);
  if (client == INVALID_HANDLE_VALUE) return lastError("CreateFileW");
  pipe.childEnd = Handle(client);
  return pipe;
}

os::Result<Pipe> listeningPipe(PipeUse use) {
  Pipe pipe;
  auto server = createServer(PIPE_ACCESS_DUPLEX | childFlags(use), pipe.serial);
  if (!server) return server.error();
  pipe.childEnd = std::move(*server);
  return pipe;
}

bool awaitHost(HANDLE childEnd) {
  BlockingOperation connect;
  DWORD unused = 0;
  if (!connect.finish(childEnd, ConnectNamedPipe(childEnd, connect.get()), unused)) {
    // The client has been and gone, as after stdin.end().
    if (GetLastError() == ERROR_NO_DATA) return true;
    if (GetLastError() != ERROR_PIPE_CONNECTED) return false;
  }
  ULONG client = 0;
  return !GetNamedPipeClientProcessId(childEnd, &client) || client == GetCurrentProcessId();
}

std::wstring pipePath(uint32_t serial) {
  return L"\\\\.\\pipe" + pipeName(serial);
}

bool isPipeWithSerial(HANDLE handle, uint32_t serial) {
  struct {
    DWORD bytes;
    wchar_t text[MAX_PATH];
  } name{};
  return GetFileType(handle) == FILE_TYPE_PIPE &&
         GetFileInformationByHandleEx(handle, FileNameInfo, &name, sizeof name) &&
         std::wstring_view(name.text, name.bytes / sizeof(wchar_t)) == pipeName(serial);
}

bool BlockingOperation::finish(HANDLE file, BOOL begun, DWORD& bytes) {
  if (!begun && GetLastError() != ERROR_IO_PENDING) return false;
  return GetOverlappedResult(file, &overlapped_, &bytes, TRUE);
}

}  // namespace procguard::win32
