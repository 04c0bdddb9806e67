// PID 1 of the soak: init <command...>
//
// It reaps orphans, and keeps short-lived bystanders that take over pids as those come free. When
// the command has ended it prints a line of JSON, and exits with the command's status.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kBystanders = 64, kShortestLifeMs = 100, kLifeSpreadMs = 400 };

static pid_t bystanders[kBystanders];
static long born, signalled, wraps;
static sigset_t everySignal;

// All signals are blocked, so each one that can be caught ends the wait. Its parent sees the rest.
static void standBy(long serial) {
  // Most lead a group, as a stale group id would name one. The others share the host's.
  if (serial % 4 != 0) setsid();
  const long life = kShortestLifeMs + serial * 37 % kLifeSpreadMs;
  const struct timespec limit = {0, life * 1000000};
  const int received = sigtimedwait(&everySignal, NULL, &limit);
  _exit(received > 0 ? received : 0);
}

static void fillPlaces(void) {
  static pid_t latest;
  for (int place = 0; place < kBystanders; place++) {
    if (bystanders[place] > 0) continue;
    const pid_t pid = bystanders[place] = fork();
    if (pid == 0) standBy(born);
    if (pid < 0) return;
    born++;
    if (pid < latest) wraps++;
    latest = pid;
  }
}

static void judge(pid_t pid, int status) {
  for (int place = 0; place < kBystanders; place++) {
    if (bystanders[place] != pid) continue;
    if (status != 0) {
      signalled++;
      fprintf(stderr, "Bystander %d was signalled: wait status %#x\n", (int)pid, status);
    }
    if (WIFSTOPPED(status)) kill(pid, SIGKILL);
    bystanders[place] = 0;
  }
}

int main(int count, char** arguments) {
  if (count < 2 || getpid() != 1) return 2;
  const pid_t host = fork();
  if (host == 0) execvp(arguments[1], arguments + 1);
  if (host <= 0) return 2;
  prctl(PR_SET_NAME, "bystander");
  sigfillset(&everySignal);
  sigprocmask(SIG_SETMASK, &everySignal, NULL);

  int hostStatus = 0;
  for (int hostRuns = 1;;) {
    if (hostRuns) fillPlaces();
    int status;
    const pid_t pid = waitpid(-1, &status, WUNTRACED);
    judge(pid, status);
    if (pid == host) {
      hostRuns = 0;
      hostStatus = status;
    }
    int remaining = hostRuns;
    for (int place = 0; place < kBystanders; place++) remaining += bystanders[place] > 0;
    if (remaining == 0) break;
  }
  printf("{\"bystanders\": %ld, \"signalled\": %ld, \"wraps\": %ld}\n", born, signalled, wraps);
  return WIFEXITED(hostStatus) ? WEXITSTATUS(hostStatus) : 1;
}
