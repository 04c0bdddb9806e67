// The part of the macOS SDK that tells of usage and sockets, with only the fields that are read.
#pragma once

#include <xnu.h>

enum { RUSAGE_INFO_V4 = 4 };
using rusage_info_t = void*;
struct rusage_info_v4 {
  uint64_t ri_user_time, ri_system_time, ri_phys_footprint;
  uint64_t ri_child_user_time, ri_child_system_time, ri_lifetime_max_phys_footprint;
  uint64_t ri_logical_writes, ri_diskio_byteswritten;
};
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer);

enum { SOCKINFO_GENERIC = 0, SOCKINFO_IN = 1, SOCKINFO_TCP = 2, SOCKINFO_UN = 3 };
struct in_sockinfo {
  uint64_t insi_gencnt;
};
struct socket_info {
  int soi_protocol, soi_kind;
  union {
    in_sockinfo pri_in;
    struct {
      in_sockinfo tcpsi_ini;
    } pri_tcp;
  } soi_proto;
  short soi_options;
};
struct socket_fdinfo {
  socket_info psi;
};
