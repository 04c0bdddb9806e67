// What every process of a fixture tree does, so that it can be judged from outside.
//
// A tree is given a directory with three entries:
//   log    Its members append "<event> <pid> <detail>" lines.
//   pulse  A FIFO that every member holds open for writing. End-of-file is proof that none is
//          left, and unlike a walk of the process table it cannot be outrun by forking.
//   leash  A FIFO that the test holds open for writing. At end-of-file the members exit.
#pragma once

#include <stdbool.h>

// Ignores SIGHUP, so that the kernel does not do the work of the code under test.
void beginTree(const char* directory);
// For a member that has closed its descriptors.
void reopenFiles(void);
// Logs this process, and bounds its life whatever becomes of the test.
void enlist(void);
void note(const char* event, long detail);

// True in the child, which is not enlisted.
bool forkQuietly(void);
// True in the child.
bool forkMember(void);
// Returns in a grandchild that has its own session, once the process between has been reaped.
// The caller idles.
void daemonize(void);

// Exits instead of returning if the leash was dropped.
void rest(long milliseconds);
_Noreturn void idle(void);
// Logs that the shape is complete, and idles.
_Noreturn void settle(void);
