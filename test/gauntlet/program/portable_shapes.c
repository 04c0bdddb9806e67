#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "member.h"
#include "shape.h"

// Returns in a child. The caller idles.
static void descend(void) {
  if (!forkMember()) idle();
}

static void deaf(void) {
  signal(SIGTERM, SIG_IGN);
  settle();
}

static void grandchild(void) {
  descend();
  descend();
  settle();
}

static void ownGroup(void) {
  descend();
  setpgid(0, 0);
  settle();
}

static void ownSession(void) {
  descend();
  setsid();
  settle();
}

static void daemonized(void) {
  daemonize();
  settle();
}

static void scrubbedDaemon(void) {
  daemonize();
  for (int descriptor = 0; descriptor < 256; descriptor++) close(descriptor);
  reopenFiles();
  char* command[] = {arguments[0], "deaf", arguments[2], NULL};
  char* environment[] = {NULL};
  execve(command[0], command, environment);
}

static void deafChild(void) {
  descend();
  deaf();
}

static void stopped(void) {
  descend();
  signal(SIGTERM, SIG_IGN);
  if (forkMember()) {
    raise(SIGSTOP);
    idle();
  }
  waitpid(-1, NULL, WUNTRACED);
  settle();
}

static void outliveLeader(void) {
  pid_t leader = getpid();
  if (!forkMember()) _exit((int)parameter(0));
  while (getppid() == leader) rest(2);
}

static void leaderGone(void) {
  outliveLeader();
  settle();
}

static void leaderGoneSession(void) {
  outliveLeader();
  setsid();
  deaf();
}

// Each of a chain of three replaces the one below it as soon as that dies.
static void respawner(void) {
  signal(SIGTERM, SIG_IGN);
  for (int level = 0; level < 2; level++) {
    while (!forkMember()) {
      wait(NULL);
      rest(0);
    }
  }
  signal(SIGTERM, SIG_DFL);
  settle();
}

static void leaveSuccessor(int number) {
  (void)number;
  if (!forkMember()) _exit(0);
  setsid();
  idle();
}

static void forksOnTerm(void) {
  signal(SIGTERM, leaveSuccessor);
  settle();
}

// The parameter is the pause between hops.
static void hopper(void) {
  signal(SIGTERM, SIG_IGN);
  descend();
  for (int hops = 0;; hops++) {
    if (!forkQuietly()) _exit(0);
    setsid();
    if (hops == 3) note("ready", 0);
    rest(parameter(10));
  }
}

static void deep(void) {
  signal(SIGTERM, SIG_IGN);
  for (long level = parameter(12); level > 0; level--) {
    descend();
    setsid();
  }
  settle();
}

static void wide(void) {
  for (long child = parameter(20); child > 0; child--) {
    if (forkMember()) idle();
  }
  settle();
}

const Shape portableShapes[] = {
    {"lone", settle},
    {"grandchild", grandchild},
    {"own-group", ownGroup},
    {"own-session", ownSession},
    {"daemon", daemonized},
    {"scrubbed-daemon", scrubbedDaemon},
    {"deaf", deaf},
    {"deaf-child", deafChild},
    {"stopped", stopped},
    {"leader-gone", leaderGone},
    {"leader-gone-session", leaderGoneSession},
    {"respawner", respawner},
    {"forks-on-term", forksOnTerm},
    {"hopper", hopper},
    {"deep", deep},
    {"wide", wide},
    {0},
};
