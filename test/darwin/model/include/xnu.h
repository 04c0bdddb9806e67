// The part of the macOS SDK that native/darwin uses, with only the fields that it reads.
#pragma once

#include <fcntl.h>
#include <spawn.h>

#include <csignal>
#include <cstdint>
#include <ctime>

#define POSIX_SPAWN_SETEXEC POSIX_SPAWN_USEVFORK
#define POSIX_SPAWN_CLOEXEC_DEFAULT POSIX_SPAWN_RESETIDS
#define F_SETNOSIGPIPE F_GETFD
#define SIGINFO SIGPWR
#define TIOCSTART 0x2000746e

enum { PROC_ALL_PIDS = 1, PROC_PGRP_ONLY = 2, PROC_PPID_ONLY = 6 };
enum { PROC_PIDLISTFDS = 1, PROC_PIDTBSDINFO = 3, PROC_PIDTASKINFO = 4 };
enum { PROC_PIDT_SHORTBSDINFO = 13, PROC_PIDPATHINFO_MAXSIZE = 4096 };
enum { PROC_PIDFDVNODEPATHINFO = 2, PROC_PIDFDSOCKETINFO = 3, PROC_PIDFDPIPEINFO = 6 };
enum {
  PROX_FDTYPE_VNODE = 1,
  PROX_FDTYPE_SOCKET = 2,
  PROX_FDTYPE_KQUEUE = 5,
  PROX_FDTYPE_PIPE = 6
};
enum { SRUN = 2, SSTOP = 4, SZOMB = 5 };

struct proc_bsdshortinfo {
  uint32_t pbsi_ppid, pbsi_pgid, pbsi_status, pbsi_uid;
  char pbsi_comm[16];
};
struct proc_bsdinfo {
  char pbi_name[32];
  uint64_t pbi_start_tvsec, pbi_start_tvusec;
};
struct proc_taskinfo {
  uint64_t pti_resident_size, pti_total_user, pti_total_system;
  int32_t pti_numrunning;
};
struct vnode_info_path {
  struct {
    struct {
      uint64_t vst_dev, vst_ino;
      uint32_t vst_mode;
    } vi_stat;
  } vip_vi;
  char vip_path[1024];
};
struct proc_regionwithpathinfo {
  vnode_info_path prp_vip;
};
struct proc_fdinfo {
  int32_t proc_fd;
  uint32_t proc_fdtype;
};
struct vnode_fdinfowithpath {
  vnode_info_path pvip;
};
struct pipe_fdinfo {
  struct {
    uint64_t pipe_handle, pipe_peerhandle;
    struct {
      int64_t vst_size;
    } pipe_stat;
  } pipeinfo;
};
struct kinfo_proc {
  struct {
    uint32_t p_sigcatch, p_sigignore;
  } kp_proc;
};
struct audit_token_t {
  unsigned val[8];
};

int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size);
int proc_pidfdinfo(int pid, int descriptor, int flavor, void* buffer, int size);
int proc_listpids(uint32_t kind, uint32_t id, void* buffer, int size);
int proc_pidpath(int pid, void* buffer, uint32_t size);
// Reached through dlsym.
int signalWithToken(audit_token_t* token, int signal);

enum { CTL_KERN = 1, KERN_PROC = 14, KERN_PROC_PID = 1, KERN_PROCARGS2 = 49, KERN_SUCCESS = 0 };
int sysctl(int* name, unsigned length, void* old, size_t* size, void*, size_t);
int sysctlbyname(const char* name, void* old, size_t* size, void*, size_t);

struct mach_timebase_info_data_t {
  uint32_t numer, denom;
};
int mach_timebase_info(mach_timebase_info_data_t* tick);

enum : int16_t { EVFILT_READ = -1, EVFILT_WRITE = -2, EVFILT_PROC = -5, EVFILT_USER = -10 };
enum : uint16_t { EV_ADD = 1, EV_DELETE = 2, EV_CLEAR = 0x20 };
enum : uint32_t { NOTE_TRIGGER = 1U << 24, NOTE_FORK = 1U << 30, NOTE_EXIT = 1U << 31 };

struct kevent {
  uintptr_t ident;
  int16_t filter;
  uint16_t flags;
  uint32_t fflags;
  intptr_t data;
  void* udata;
};
#define EV_SET(event, ...) (*(event) = {__VA_ARGS__})
int kqueue();
int kevent(int queue, const struct kevent* changes, int changeCount, struct kevent* events,
           int capacity, const timespec* timeout);
