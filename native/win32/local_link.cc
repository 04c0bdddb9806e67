// By default only a pipe's maker and the administrators may write to it.
#include "os/local_link.h"

#include "win32/errors.h"
#include "win32/pipes.h"
#include "win32/text.h"

namespace procguard::os {
namespace {

constexpr DWORD kLinkBufferBytes = 256 * 1024;

class PipeLink final : public Link {
 public:
  explicit PipeLink(win32::Handle pipe) : pipe_(std::move(pipe)) {}

  bool send(std::string_view head, std::string_view body) override {
    return transferAll(WriteFile, std::span(head)) && transferAll(WriteFile, std::span(body));
  }

  bool receive(std::span<char> room) override { return transferAll(ReadFile, room); }

  void setPatience(std::optional<Milliseconds> patience) override {
    patience_ = patience ? static_cast<DWORD>(patience->count()) : INFINITE;
  }

  void hangUp() override { SetEvent(hungUp_.get()); }

 private:
  template <typename Transfer, typename Byte>
  bool transferAll(Transfer transfer, std::span<Byte> rest) {
    const win32::Handle done(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    const HANDLE events[] = {hungUp_.get(), done.get()};
    while (!rest.empty()) {
      OVERLAPPED operation{.hEvent = done.get()};
      if (!transfer(pipe_.get(), rest.data(), static_cast<DWORD>(rest.size()), nullptr,
                    &operation) &&
          GetLastError() != ERROR_IO_PENDING) {
        return false;
      }
      const bool isDone = WaitForMultipleObjects(2, events, FALSE, patience_) == WAIT_OBJECT_0 + 1;
      if (!isDone) CancelIoEx(pipe_.get(), &operation);
      DWORD count = 0;
      if (!GetOverlappedResult(pipe_.get(), &operation, &count, TRUE) || !isDone) return false;
      rest = rest.subspan(count);
    }
    return true;
  }

  const win32::Handle pipe_;
  const win32::Handle hungUp_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  DWORD patience_ = INFINITE;
};

win32::Handle makeInstance(const std::wstring& name, DWORD flags) {
  return win32::Handle(
      CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                       PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
                       kLinkBufferBytes, kLinkBufferBytes, 0, nullptr));
}

// It always holds an instance, so that nobody else can take the name.
class PipeListener final : public LinkListener {
 public:
  PipeListener(std::wstring name, win32::Handle first)
      : name_(std::move(name)), next_(std::move(first)) {}

  Result<std::unique_ptr<Link>> accept() override {
    win32::BlockingOperation connect;
    DWORD unused = 0;
    // If it fails, the client came earlier, or has gone again. A read tells which.
    connect.finish(next_.get(), ConnectNamedPipe(next_.get(), connect.get()), unused);
    win32::Handle another = makeInstance(name_, 0);
    if (!another) return win32::lastError("CreateNamedPipeW");
    return {std::make_unique<PipeLink>(std::exchange(next_, std::move(another)))};
  }

 private:
  const std::wstring name_;
  win32::Handle next_;
};

}  // namespace

Result<std::unique_ptr<LinkListener>> listenAt(const std::string& address) {
  std::wstring name = win32::widen(address);
  win32::Handle first = makeInstance(name, FILE_FLAG_FIRST_PIPE_INSTANCE);
  if (!first) return win32::lastError("CreateNamedPipeW");
  return {std::make_unique<PipeListener>(std::move(name), std::move(first))};
}

Result<std::unique_ptr<Link>> connectTo(const std::string& address, Milliseconds patience) {
  constexpr DWORD kFlags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
  const std::wstring name = win32::widen(address);
  for (;;) {
    win32::Handle pipe(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                   OPEN_EXISTING, kFlags, nullptr));
    if (pipe) {
      auto link = std::make_unique<PipeLink>(std::move(pipe));
      link->setPatience(patience);
      return {std::move(link)};
    }
    if (GetLastError() != ERROR_PIPE_BUSY ||
        !WaitNamedPipeW(name.c_str(), static_cast<DWORD>(patience.count()))) {
      return win32::lastError("CreateFileW");
    }
  }
}

}  // namespace procguard::os
