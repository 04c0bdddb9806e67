#include "os/local_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "posix/kernel/channels.h"

namespace procguard::os {
namespace {

using posix::Descriptor;

class SocketLink final : public Link {
 public:
  explicit SocketLink(Descriptor socket) : socket_(std::move(socket)) {}

  bool send(std::string_view head, std::string_view body) override {
    for (std::string_view rest : {head, body}) {
      while (!rest.empty()) {
        const ssize_t count = posix::sendSome(socket_.get(), rest);
        if (count < 0 && !awaitAfterFailure(POLLOUT)) return false;
        if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
      }
    }
    return true;
  }

  bool receive(std::span<char> room) override {
    while (!room.empty()) {
      const ssize_t count = recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
      if (count == 0 || (count < 0 && !awaitAfterFailure(POLLIN))) return false;
      if (count > 0) room = room.subspan(static_cast<size_t>(count));
    }
    return true;
  }

  void setPatience(std::optional<Milliseconds> patience) override {
    patience_ = patience ? static_cast<int>(patience->count()) : -1;
  }

  void hangUp() override { shutdown(socket_.get(), SHUT_RDWR); }

 private:
  bool awaitAfterFailure(short event) const {
    pollfd entry{.fd = socket_.get(), .events = event};
    return (errno == EAGAIN || errno == EINTR) &&
           posix::retryInterrupted([&] { return poll(&entry, 1, patience_); }) > 0;
  }

  const Descriptor socket_;
  int patience_ = -1;
};

class SocketListener final : public LinkListener {
 public:
  explicit SocketListener(Descriptor socket) : socket_(std::move(socket)) {}

  Result<std::unique_ptr<Link>> accept() override {
    Descriptor socket = posix::acceptSocket(socket_.get());
    if (!socket) return posix::lastError("accept");
    return {std::make_unique<SocketLink>(std::move(socket))};
  }

 private:
  const Descriptor socket_;
};

using Attach = int (*)(int, const sockaddr*, socklen_t);

Result<Descriptor> socketAt(const std::string& path, Attach attach, int flags) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return Error{-ENAMETOOLONG, "socket"};
  path.copy(address.sun_path, path.size());
  Descriptor socket = posix::makeSocket();
  if (!socket || fcntl(socket.get(), F_SETFL, flags) != 0 ||
      attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return posix::lastError("socket");
  }
  return socket;
}

}  // namespace

Result<std::unique_ptr<LinkListener>> listenAt(const std::string& address) {
  auto socket = socketAt(address, bind, 0);
  if (!socket) return socket.error();
  if (chmod(address.c_str(), S_IRUSR | S_IWUSR) != 0) return posix::lastError("chmod");
  if (listen(socket->get(), SOMAXCONN) != 0) return posix::lastError("listen");
  return {std::make_unique<SocketListener>(std::move(*socket))};
}

// A Unix socket connects at once, unless its listener has stopped accepting.
Result<std::unique_ptr<Link>> connectTo(const std::string& address, Milliseconds patience) {
  auto socket = socketAt(address, connect, O_NONBLOCK);
  if (!socket) return socket.error();
  auto link = std::make_unique<SocketLink>(std::move(*socket));
  link->setPatience(patience);
  return {std::move(link)};
}

}  // namespace procguard::os
