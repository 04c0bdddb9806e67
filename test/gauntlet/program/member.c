#include "member.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kLifetimeSeconds = 90, kSetupFailed = 99 };

static const char* home;
static time_t deadline;
static int logFile;
static int leash;

static time_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec;
}

static int openEntry(const char* name, int flags) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", home, name);
  int descriptor = open(path, flags);
  if (descriptor < 0) _exit(kSetupFailed);
  return descriptor;
}

void reopenFiles(void) {
  openEntry("pulse", O_RDWR);
  logFile = openEntry("log", O_WRONLY | O_APPEND);
  leash = openEntry("leash", O_RDONLY | O_NONBLOCK);
}

void beginTree(const char* directory) {
  home = directory;
  deadline = now() + kLifetimeSeconds;
  signal(SIGHUP, SIG_IGN);
  reopenFiles();
  enlist();
  note("leader", getppid());
}

void enlist(void) {
#ifdef __linux__
  // Unlike an alarm, this ends a stopped process too.
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  struct itimerspec expiry = {.it_value.tv_sec = deadline};
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) {
    timer_settime(timer, TIMER_ABSTIME, &expiry, NULL);
  }
#else
  alarm(kLifetimeSeconds);
#endif
  note("member", 0);
}

void note(const char* event, long detail) {
  char line[96];
  int length = snprintf(line, sizeof line, "%s %d %ld\n", event, (int)getpid(), detail);
  if (write(logFile, line, (size_t)length) < 0) _exit(kSetupFailed);
}

bool forkQuietly(void) {
  pid_t child;
  while ((child = fork()) < 0) rest(10);
  return child == 0;
}

bool forkMember(void) {
  if (!forkQuietly()) return false;
  enlist();
  return true;
}

void daemonize(void) {
  int orphaned[2];
  if (pipe(orphaned) != 0) _exit(kSetupFailed);
  if (!forkQuietly()) {
    wait(NULL);
    close(orphaned[1]);
    idle();
  }
  setsid();
  if (!forkMember()) _exit(0);
  close(orphaned[1]);
  char byte;
  if (read(orphaned[0], &byte, 1) != 0) _exit(kSetupFailed);
}

static void exitIfUnleashed(void) {
  char byte;
  if (read(leash, &byte, 1) == 0 || now() >= deadline) _exit(0);
}

void rest(long milliseconds) {
  exitIfUnleashed();
  fd_set watched;
  FD_ZERO(&watched);
  FD_SET(leash, &watched);
  struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000};
  select(leash + 1, &watched, NULL, NULL, &limit);
  exitIfUnleashed();
}

void idle(void) {
  for (;;) rest(kLifetimeSeconds * 1000);
}

void settle(void) {
  note("ready", 0);
  idle();
}
