// Calls that Linux has too, made to answer as XNU does. The linker routes them here.
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "tasks.h"

namespace {

// The scheduling priority carries the mark: nothing reads it without POSIX_SPAWN_SETSCHEDPARAM.
int setDisclaim(posix_spawnattr_t* attributes, int disclaim) {
  const sched_param mark{disclaim};
  return posix_spawnattr_setschedparam(attributes, &mark);
}

// The descriptors that this thread's newest file actions give the child.
thread_local std::set<int> named;

void closeUnnamed(posix_spawn_file_actions_t* actions) {
  const int end = named.empty() ? 0 : *named.rbegin() + 1;
  for (int descriptor = 0; descriptor < end; ++descriptor) {
    if (!named.contains(descriptor)) posix_spawn_file_actions_addclose(actions, descriptor);
  }
  posix_spawn_file_actions_addclosefrom_np(actions, end);
}

bool hasLiveMember(int group) {
  const std::vector<int> pids = numbersIn("/proc");
  // A sandbox that hides the list from the model would not hide it from the kernel.
  if (pids.empty()) return true;
  return std::any_of(pids.begin(), pids.end(), [&](int pid) {
    return getpgid(pid) == group && !readTask(pid).value_or(Task{.exited = true}).exited;
  });
}

// A session's leader closes its descriptors, and then waits for its terminal's output to be read.
// Linux shows only whether there is room, so writers get a moment to use that up.
__attribute__((destructor)) void drainTerminalAtKeepersExit() {
  const bool isKeeper = std::string_view(program_invocation_short_name) == "procguard-keeper";
  if (!isKeeper || tcgetsid(STDIN_FILENO) != getpid()) return;
  closefrom(STDIN_FILENO + 1);
  poll(nullptr, 0, 50);
  pollfd terminal{.fd = STDIN_FILENO, .events = POLLOUT};
  poll(&terminal, 1, -1);
}

}  // namespace

extern "C" {

void* __real_dlsym(void*, const char*);
void* __wrap_dlsym(void* library, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "proc_signal_with_audittoken") return reinterpret_cast<void*>(signalWithToken);
  if (wanted == "responsibility_spawnattrs_setdisclaim")
    return reinterpret_cast<void*>(setDisclaim);
  return __real_dlsym(library, name);
}

// A host that is said to lack fork is too large to copy.
int __real_fork();
int __wrap_fork() {
  return lacks("fork") ? failWith(ENOMEM, -1) : __real_fork();
}

int __real_getsid(int);
int __wrap_getsid(int pid) {
  return readTask(pid).value_or(Task{}).exited ? failWith(ESRCH, -1) : __real_getsid(pid);
}

// A master answers for its terminal, whose output queue holds 1,024 bytes.
int __real_ioctl(int, unsigned long, void*);
int __wrap_ioctl(int descriptor, unsigned long request, int* count) {
  if (request == TIOCSTART) {
    const int slave =
        __real_ioctl(descriptor, TIOCGPTPEER, reinterpret_cast<void*>(O_RDWR | O_NOCTTY));
    tcflow(slave, TCOOFF);
    tcflow(slave, TCOON);
    return close(slave);
  }
  if (request != TIOCOUTQ) return __real_ioctl(descriptor, request, count);
  const int result = __real_ioctl(descriptor, FIONREAD, count);
  *count = std::min(*count, 1024);
  return result;
}

int __real_kill(int, int);
int __wrap_kill(int target, int signal) {
  if (target < -1 && __real_kill(target, 0) == 0 && !hasLiveMember(-target)) {
    return failWith(EPERM, -1);
  }
  return __real_kill(target, signal);
}

ssize_t __real_send(int, const void*, size_t, int);
ssize_t __wrap_send(int socket, const void* bytes, size_t size, int flags) {
  constexpr int kNbio = 0x20000;
  const int waiting = (flags & kNbio) != 0 ? MSG_DONTWAIT : 0;
  return __real_send(socket, bytes, size, (flags & MSG_NOSIGNAL) | waiting);
}

int __real_sigaction(int, const struct sigaction*, struct sigaction*);
int __wrap_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  const int result = __real_sigaction(signal, action, old);
  if (old != nullptr) old->sa_flags &= ~SA_RESETHAND;
  return result;
}

int __real_waitid(idtype_t, id_t, siginfo_t*, int);
int __wrap_waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  const int result = __real_waitid(kind, id, info, options);
  const bool peeked = result == 0 && (options & WNOHANG) != 0 && (options & WNOWAIT) != 0;
  const auto task = peeked ? readTask(info->si_pid) : std::nullopt;
  if (task && !task->isZombie()) *info = {};
  return result;
}

int __real_posix_spawn_file_actions_init(posix_spawn_file_actions_t*);
int __wrap_posix_spawn_file_actions_init(posix_spawn_file_actions_t* actions) {
  named.clear();
  return __real_posix_spawn_file_actions_init(actions);
}

int __real_posix_spawn_file_actions_adddup2(posix_spawn_file_actions_t*, int, int);
int __wrap_posix_spawn_file_actions_adddup2(posix_spawn_file_actions_t* actions, int from, int to) {
  named.insert(to);
  return __real_posix_spawn_file_actions_adddup2(actions, from, to);
}

decltype(posix_spawn_file_actions_addopen) __real_posix_spawn_file_actions_addopen;
int __wrap_posix_spawn_file_actions_addopen(posix_spawn_file_actions_t* actions, int to,
                                            const char* path, int flags, mode_t mode) {
  named.insert(to);
  return __real_posix_spawn_file_actions_addopen(actions, to, path, flags, mode);
}

// A child that was disclaimed finds MODEL_DISCLAIMED in its environment.
decltype(posix_spawn) __real_posix_spawn;
int __wrap_posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                       const posix_spawnattr_t* attributes, char* const* argv, char* const* env) {
  short flags = 0;
  sched_param mark{};
  posix_spawnattr_getflags(attributes, &flags);
  posix_spawnattr_getschedparam(attributes, &mark);
  std::vector<char*> marked;
  if (mark.sched_priority != 0) marked.push_back(const_cast<char*>("MODEL_DISCLAIMED=yes"));
  for (; *env != nullptr; ++env) marked.push_back(*env);
  marked.push_back(nullptr);
  if ((flags & POSIX_SPAWN_SETEXEC) == 0) {
    if ((flags & POSIX_SPAWN_CLOEXEC_DEFAULT) != 0) {
      closeUnnamed(const_cast<posix_spawn_file_actions_t*>(actions));
    }
    posix_spawnattr_t linuxes = *attributes;
    posix_spawnattr_setflags(&linuxes, static_cast<short>(flags & ~POSIX_SPAWN_CLOEXEC_DEFAULT));
    return __real_posix_spawn(child, path, actions, &linuxes, argv, marked.data());
  }
  execve(path, argv, marked.data());
  return errno;
}
}
