#include "posix/launch/launch_methods.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libproc.h>
#include <spawn.h>

#include <array>
#include <csignal>

#include "posix/launch/search_path.h"
#include "posix/sys/descriptor.h"

namespace procguard::posix {
namespace {

// Private to libSystem. Looked up at load, because a forked child may not call dlsym.
const auto kSetDisclaim = reinterpret_cast<int (*)(posix_spawnattr_t*, int)>(
    dlsym(RTLD_DEFAULT, "responsibility_spawnattrs_setdisclaim"));

// The arguments of one posix_spawn. The first step that fails becomes the result of run().
class Spawn {
 public:
  Spawn(int flags, bool disclaim)
      : attributesError_(posix_spawnattr_init(&attributes_)),
        actionsError_(posix_spawn_file_actions_init(&actions_)) {
    note(attributesError_);
    note(actionsError_);
    if (error_ == 0) note(posix_spawnattr_setflags(&attributes_, static_cast<short>(flags)));
    if (error_ == 0 && disclaim && kSetDisclaim != nullptr) note(kSetDisclaim(&attributes_, 1));
  }
  Spawn(const Spawn&) = delete;
  Spawn& operator=(const Spawn&) = delete;
  ~Spawn() {
    if (attributesError_ == 0) posix_spawnattr_destroy(&attributes_);
    if (actionsError_ == 0) posix_spawn_file_actions_destroy(&actions_);
  }

  void arrangeSignals(const LaunchOptions& how) {
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    if (error_ == 0) note(posix_spawnattr_setsigdefault(&attributes_, how.bare ? &none : &all));
    if (error_ == 0) note(posix_spawnattr_setsigmask(&attributes_, how.bare ? &all : &none));
  }

  void arrangeDescriptors(const LaunchOptions& how) {
    const int count = static_cast<int>(how.descriptors.size());
    for (int target = 0; target < count && error_ == 0; ++target) {
      const int source = how.descriptors[target];
      const bool isStandard = target <= STDERR_FILENO && !how.bare;
      if (source != kNoDescriptor) {
        if (isStandard) fcntl(source, F_SETFL, fcntl(source, F_GETFL) & ~O_NONBLOCK);
        // Descriptors above 10239 are refused here.
        note(posix_spawn_file_actions_adddup2(&actions_, atOrAbove(count, source), target));
      } else if (isStandard) {
        const int mode = target == STDIN_FILENO ? O_RDONLY : O_RDWR;
        note(posix_spawn_file_actions_addopen(&actions_, target, "/dev/null", mode, 0));
      }
    }
  }

  void changeDirectory(const std::string& path) {
    if (error_ != 0 || path.empty()) return;
    note(posix_spawn_file_actions_addchdir_np(&actions_, path.c_str()));
  }

  // Returns 0 or an errno.
  int run(os::Pid* child, const char* path, char* const* argv, char* const* env) const {
    return error_ != 0 ? error_ : posix_spawn(child, path, &actions_, &attributes_, argv, env);
  }

 private:
  void note(int error) {
    if (error_ == 0) error_ = error;
  }

  // A source among the targets could be overwritten before its turn.
  int atOrAbove(int lowest, int source) {
    if (source >= lowest) return source;
    return copies_.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, lowest)).get();
  }

  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
  const int attributesError_;
  const int actionsError_;
  int error_ = 0;
  std::vector<Descriptor> copies_;
};

std::vector<char*> toPointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The child changes its directory before it looks for the file.
std::string asSeenFromHere(const std::string& path, const os::Command& command) {
  return path.starts_with('/') || command.cwd.empty() ? path : command.cwd + '/' + path;
}

// What a forked child would report, if the directory or the file is not there.
std::optional<os::Result<os::Pid>> explainAbsence(const os::Command& command) {
  if (!command.cwd.empty() && access((command.cwd + '/').c_str(), X_OK) != 0) {
    return lastError(os::kCwdStep);
  }
  int error = ENOENT;
  for (const std::string& path : candidatePaths(command)) {
    if (access(asSeenFromHere(path, command).c_str(), F_OK) == 0) return std::nullopt;
    error = errno;
    if (error != ENOENT && error != ENOTDIR) return std::nullopt;
  }
  return os::Error{-error, "execve"};
}

std::optional<std::string> firstExecutable(const os::Command& command) {
  for (std::string& path : candidatePaths(command)) {
    if (access(asSeenFromHere(path, command).c_str(), X_OK) != 0) continue;
    // Given a relative path and a directory, posix_spawn can start the child and still fail.
    if (path != asSeenFromHere(path, command)) break;
    return std::move(path);
  }
  return std::nullopt;
}

bool needsCodeInChild(const os::Command& command, const LaunchOptions& how) {
  return command.transparent || how.callerLeavesSession || how.takesTerminal ||
         how.keepsInheritable || how.announceTo != kNoDescriptor ||
         how.placement == Placement::OwnGroup;
}

}  // namespace

// Up to macOS 11 a vforked child may not call setsid, and later systems deprecate vfork.
os::Pid forkToRun(ExecPlan& plan, bool) {
  const os::Pid child = fork();
  if (child == 0) plan.runInChild();
  return child;
}

std::optional<os::Result<os::Pid>> launchWithoutFork(const os::Command& command,
                                                     const LaunchOptions& how) {
  // Another user sees other files.
  if (command.uid || command.gid || needsCodeInChild(command, how)) return std::nullopt;
  const auto path = firstExecutable(command);
  if (!path) return explainAbsence(command);

  const int session = how.placement == Placement::OwnSession ? POSIX_SPAWN_SETSID : 0;
  Spawn spawn(
      POSIX_SPAWN_CLOEXEC_DEFAULT | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | session,
      command.disclaim);
  spawn.arrangeSignals(how);
  spawn.arrangeDescriptors(how);
  spawn.changeDirectory(command.cwd);
  os::Pid child = 0;
  const auto argv = toPointers(command.argv);
  const auto env = toPointers(command.env);
  if (spawn.run(&child, path->c_str(), argv.data(), env.data()) != 0)
    return explainAbsence(command);
  return child;
}

// Only posix_spawn can disclaim, so it stands in for exec. It allocates, which is safe after a
// fork here: libSystem hands the child a consistent heap.
int replaceImage(const char* path, char* const* argv, char* const* env, bool disclaim) {
  if (disclaim) return Spawn(POSIX_SPAWN_SETEXEC, true).run(nullptr, path, argv, env);
  execve(path, argv, env);
  return errno;
}

}  // namespace procguard::posix
