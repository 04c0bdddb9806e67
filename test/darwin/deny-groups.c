// Preloaded, it answers EPERM to every group signal, as macOS does both for a group of zombies and
// for a real denial. It notes each refusal on stderr.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int kill(pid_t target, int signal) {
  if (target > 0) return (int)syscall(SYS_kill, target, signal);
  errno = write(STDERR_FILENO, "refused\n", 8) < 0 ? errno : EPERM;
  return -1;
}
