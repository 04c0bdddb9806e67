// The keeper's side of a tree: it passes the host's orders, and the host's end, to the TreeLife.
#pragma once

#include "keeper/posix/keeper_holding.h"
#include "keeper/posix/outputs.h"
#include "keeper/posix/sleep.h"
#include "posix/tree/tree_life.h"
#include "posix/wire/control_socket.h"

namespace procguard::keeper {

// What the keeper was handed along with the request.
struct Inheritance {
  posix::Backstop backstop;
  Outputs outputs;
};

class Warden {
 public:
  Warden(KeeperHolding& tree, posix::TreeTerms terms, posix::ControlSocket& host,
         const posix::protocol::Start& request, Inheritance inherited);

  void run(const Sleeper& sleeper);

 private:
  posix::TreeTerms withOutputs(posix::TreeTerms terms);
  void obey(const posix::protocol::Message& message);
  posix::protocol::Answer answer(const posix::protocol::Question& question);
  os::Usage usage();
  void watchHost();
  void watchTree();
  bool mustCloseOutputs() const;
  bool isDone() const;
  std::optional<os::Milliseconds> nextWake();

  KeeperHolding& tree_;
  posix::ControlSocket& host_;
  const os::Pid parent_;
  const bool leadsSession_;
  const std::optional<os::ProcessRef> owner_;
  posix::Descriptor ownerExit_;
  Inheritance inherited_;
  posix::TreeLife life_;

  // Whether the other end of the socket is still there, and whether its going ends the tree.
  bool connected_ = true;
  bool detached_ = false;
  bool hostGone_ = false;
  bool isRelayed_ = false;
};

}  // namespace procguard::keeper
