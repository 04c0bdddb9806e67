#include "shape.h"

#ifdef __linux__
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "member.h"

static bool statHas(pid_t pid, const char* text) {
  char buffer[512];
  snprintf(buffer, sizeof buffer, "/proc/%d/stat", pid);
  int file = open(buffer, O_RDONLY);
  ssize_t length = read(file, buffer, sizeof buffer - 1);
  close(file);
  buffer[length > 0 ? length : 0] = '\0';
  return strstr(buffer, text) != NULL;
}

static void inThread(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
}

static void* outliveMainThread(void* unused) {
  (void)unused;
  while (!statHas(getpid(), ") Z ")) rest(2);
  settle();
}

static void zombieMain(void) {
  if (!forkMember()) idle();
  signal(SIGTERM, SIG_IGN);
  inThread(outliveMainThread);
  pthread_exit(NULL);
}

static void* forkSession(void* unused) {
  (void)unused;
  if (!forkMember()) idle();
  setsid();
  settle();
}

static void threadChild(void) {
  inThread(forkSession);
}

static void subreaper(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGTERM, SIG_IGN);
  daemonize();
  settle();
}

static int settleClone(void* unused) {
  (void)unused;
  enlist();
  settle();
}

static void cloneWith(int flags) {
  static _Alignas(16) char stack[256 * 1024];
  signal(SIGTERM, SIG_IGN);
  clone(settleClone, stack + sizeof stack, flags, NULL);
}

static void sibling(void) {
  if (!forkMember()) idle();
  cloneWith(CLONE_PARENT | SIGCHLD);
}

static void vforkParent(void) {
  cloneWith(CLONE_VFORK | SIGCHLD);
}

static void silentClone(void) {
  cloneWith(0);
}

static void traced(void) {
  signal(SIGTERM, SIG_IGN);
  if (forkMember()) {
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    raise(SIGSTOP);
    idle();
  }
  waitpid(-1, NULL, WUNTRACED);
  settle();
}

static void oddName(void) {
  prctl(PR_SET_NAME, "x) Z 1 1 1\n\xff(");
  prctl(PR_SET_DUMPABLE, 0);
  signal(SIGTERM, SIG_IGN);
  if (forkMember()) settle();
}

// Signals the parent only if it is a keeper, and only once that has reported the spawn.
static void signalKeeper(int number) {
  pid_t parent = getppid();
  if (!statHas(parent, " (procguard")) return;
  while (statHas(parent, ") R ") || statHas(parent, ") D ")) rest(2);
  if (getppid() == parent && kill(parent, number) == 0) note("sent", number);
}

static void stopsKeeper(void) {
  signal(SIGTERM, SIG_IGN);
  signalKeeper(SIGSTOP);
  if (forkMember()) settle();
}

static void signalsKeeper(void) {
  const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGPIPE, SIGALRM, SIGTERM,
                         SIGCHLD, SIGTSTP, SIGTTOU, SIGCONT, SIGABRT, SIGRTMIN};
  for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
    signalKeeper(numbers[index]);
  }
  signal(SIGTERM, SIG_IGN);
  if (forkMember()) settle();
}
#endif

const Shape linuxShapes[] = {
#ifdef __linux__
    {"zombie-main", zombieMain},
    {"thread-child", threadChild},
    {"subreaper", subreaper},
    {"sibling", sibling},
    {"vfork-parent", vforkParent},
    {"silent-clone", silentClone},
    {"traced", traced},
    {"odd-name", oddName},
    {"stops-keeper", stopsKeeper},
    {"signals-keeper", signalsKeeper},
#endif
    {0},
};
