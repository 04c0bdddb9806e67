// Runs freezeAndWalk over a made-up tree that gains a member at each of its first listings.
// Arguments: how many those are, and the milliseconds that each takes. Prints what was done.
#include <cstdio>
#include <string>
#include <thread>

#include "os/process_handle.h"
#include "posix/kernel/process_queries.h"
#include "posix/tree/freeze.h"

namespace procguard {

os::Status os::signalProcess(const ProcessRef&, int) {
  std::printf("suspend ");
  return Done{};
}

bool posix::signal_safe::isRunning(os::Pid) {
  return false;
}

void posix::Members::signalSome(const Rows&, Signals) {}

namespace {

class GrowingTree final : public posix::Members {
 public:
  GrowingTree(int size, int pause) : size_(size), pause_(pause) {}

  os::Result<posix::Rows> list() override {
    std::printf("list ");
    std::this_thread::sleep_for(pause_);
    if (++newest_ <= size_) rows_.push_back({.pid = newest_});
    return rows_;
  }
  bool isEmpty() override { return false; }
  std::vector<os::Member> signalAll(posix::Signals) override { return {}; }
  std::vector<os::Member> killSome() override { return {}; }

 private:
  const int size_;
  const std::chrono::milliseconds pause_;
  os::Pid newest_ = 0;
  posix::Rows rows_;
};

}  // namespace
}  // namespace procguard

int main(int, char** arguments) {
  procguard::GrowingTree tree(std::stoi(arguments[1]), std::stoi(arguments[2]));
  std::printf("%s", procguard::posix::freezeAndWalk(tree) ? "complete" : "still growing");
}
