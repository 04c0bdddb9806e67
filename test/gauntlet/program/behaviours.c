// Programs that tell what was done to them, for tests of single guarantees.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "member.h"
#include "shape.h"

static void noteSignal(int number) {
  int saved = errno;
  note("signal", number);
  errno = saved;
}

// Logs signals, and dies of none of them.
static void witness(void) {
  const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM, SIGCONT, SIGWINCH};
  struct sigaction action = {.sa_handler = noteSignal};
  sigfillset(&action.sa_mask);
  for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
    sigaction(numbers[index], &action, NULL);
  }
  settle();
}

static void witnessPair(void) {
  if (forkMember()) setsid();
  witness();
}

static void cleanUp(int number) {
  note("signal", number);
  rest(parameter(100));
  note("finished", 0);
  _exit(0);
}

// On SIGTERM, takes as many milliseconds as the parameter says to finish.
static void polite(void) {
  signal(SIGTERM, cleanUp);
  settle();
}

// Three polite processes: the leader, a stopped child, and a daemon.
static void politeFamily(void) {
  signal(SIGTERM, cleanUp);
  if (forkMember()) {
    raise(SIGSTOP);
    idle();
  }
  waitpid(-1, NULL, WUNTRACED);
  daemonize();
  settle();
}

// On SIGUSR1 the leader exits with the parameter, and leaves a child behind.
static void quit(int number) {
  (void)number;
  _exit((int)parameter(0));
}

static void quitter(void) {
  signal(SIGUSR1, quit);
  if (forkMember()) settle();
}

static void spinner(void) {
  if (!forkMember()) idle();
  signal(SIGTERM, SIG_IGN);
  note("ready", 0);
  for (;;) rest(0);
}

// Does what a password prompt does, and logs the errno.
static void prompt(void) {
  int terminal = open("/dev/tty", O_RDWR);
  struct termios modes;
  if (terminal >= 0 && tcgetattr(terminal, &modes) == 0) {
    modes.c_lflag ^= ECHO;
    tcsetattr(terminal, TCSANOW, &modes);
  }
  note("opened", terminal < 0 ? errno : 0);
  _exit(0);
}

// Takes the foreground and raw mode, as a full-screen program with job control does.
static void usurper(void) {
  signal(SIGTTOU, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  setpgid(0, 0);
  struct termios modes;
  if (tcsetpgrp(0, getpid()) != 0 || tcgetattr(0, &modes) != 0) _exit(1);
  cfmakeraw(&modes);
  tcsetattr(0, TCSANOW, &modes);
  settle();
}

const Shape behaviours[] = {
    {"witness", witness},
    {"witness-pair", witnessPair},
    {"polite", polite},
    {"polite-family", politeFamily},
    {"quitter", quitter},
    {"spinner", spinner},
    {"prompt", prompt},
    {"usurper", usurper},
    {0},
};
