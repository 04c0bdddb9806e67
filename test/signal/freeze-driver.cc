// Runs freezeAndWalk over a made-up tree that gains a member at each of its first listings.
// Arguments: how many those are, and the milliseconds that each takes. Prints what was done.
#include <cstdio>
#include <string>
#include <thread>

#include "os/process_handle.h"
#include "os/process_table.h"
#include "posix/kernel/process_queries.h"
#include "posix/members/freeze.h"

namespace procguard {

os::Status os::signalProcess(const ProcessRef&, int) {
  std::printf("suspend ");
  return Done{};
}

bool posix::signal_safe::isRunning(os::Pid) {
  return false;
}

os::Result<os::ProcessRow> os::readProcess(Pid, Detail) {
  return Error{};
}

void Members::signalSome(const Rows&, Signals) {}

Rows Members::descendantsOf(const os::ProcessRef&) {
  return {};
}

namespace {

class GrowingTree final : public Members {
 public:
  GrowingTree(int size, int pause) : size_(size), pause_(pause) {}

  os::Result<Rows> list() override {
    std::printf("list ");
    std::this_thread::sleep_for(pause_);
    if (++newest_ <= size_) rows_.push_back({.pid = newest_});
    return rows_;
  }
  bool isEmpty() override { return false; }
  Rows signalAll(Signals) override { return {}; }
  Rows killSome() override { return {}; }

 private:
  const int size_;
  const std::chrono::milliseconds pause_;
  os::Pid newest_ = 0;
  Rows rows_;
};

}  // namespace
}  // namespace procguard

int main(int, char** arguments) {
  procguard::GrowingTree tree(std::stoi(arguments[1]), std::stoi(arguments[2]));
  std::printf("%s", procguard::posix::freezeAndWalk(tree) ? "complete" : "still growing");
}
