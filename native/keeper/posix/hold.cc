#include "keeper/posix/hold.h"

#include <fcntl.h>

#include <csignal>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "keeper/steward/run.h"
#include "os/thread.h"
#include "posix/kernel/channels.h"

namespace procguard::keeper {
namespace {

class PosixSurroundings final : public steward::Surroundings {
 public:
  bool read(std::span<char> room) override {
    for (ssize_t count = 0; !room.empty(); room = room.subspan(static_cast<size_t>(count))) {
      count = ::read(STDIN_FILENO, room.data(), room.size());
      if (count <= 0) return false;
    }
    return true;
  }

  void say(std::string_view line) override {
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, line.data(), line.size());
  }

  // The first process stays until leave(), since Node closes the stdin of a child that has exited.
  std::optional<int> leaveParent() override {
    auto ends = posix::makePipe();
    const pid_t child = ends ? fork() : -1;
    if (child < 0) return std::nullopt;
    if (child == 0) {
      keepsFirstProcess_ = std::move(ends->second);
      return getpid();
    }
    ends->second.reset();
    char nothing = 0;
    _exit(static_cast<int>(::read(ends->first.get(), &nothing, 1)));
  }

  void leave() override {
    keepsFirstProcess_.reset();
    const posix::Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    dup2(nothing.get(), STDIN_FILENO);
    dup2(nothing.get(), STDOUT_FILENO);
    [[maybe_unused]] const int moved = chdir("/");
  }

#ifdef __GLIBC__
  // Other allocators do both unasked. Only the main arena can be trimmed at its top.
  PosixSurroundings() {
    // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
    mallopt(M_ARENA_MAX, 1);
    // Output would otherwise be read into fresh pages each time.
    constexpr int kKeptBytes = 8 * 1024 * 1024;
    mallopt(M_TRIM_THRESHOLD, kKeptBytes);
    mallopt(M_MMAP_THRESHOLD, kKeptBytes);
    // NOLINTEND(concurrency-mt-unsafe)
  }
  void returnFreeMemory() override {
    malloc_trim(0);
  }
#endif

  void onOrderToEnd(std::function<void()> callback) override {
    static_cast<void>(os::startThread([callback = std::move(callback)] {
      sigset_t wanted;
      sigemptyset(&wanted);
      sigaddset(&wanted, SIGTERM);
      for (int signal = 0;;) {
        if (sigwait(&wanted, &signal) == 0) callback();
      }
    }));
  }

 private:
  posix::Descriptor keepsFirstProcess_;
};

}  // namespace

void runSteward() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  posix::closeDescriptorsFrom(STDERR_FILENO + 1);
  PosixSurroundings surroundings;
  _exit(steward::run(surroundings));
}

}  // namespace procguard::keeper
