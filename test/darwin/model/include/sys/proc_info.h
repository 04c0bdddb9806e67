// The part of the macOS SDK that tells of usage and sockets, with only the fields that are read.
#pragma once

#include <netinet/in.h>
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
enum { INI_IPV4 = 1, INI_IPV6 = 2 };
enum { TSI_S_LISTEN = 1, TSI_S_ESTABLISHED = 4 };
struct in_sockinfo {
  int insi_fport, insi_lport;
  uint64_t insi_gencnt;
  uint8_t insi_vflag;
  union {
    struct {
      uint32_t i46a_pad32[3];
      in_addr i46a_addr4;
    } ina_46;
    in6_addr ina_6;
  } insi_laddr;
};
struct socket_info {
  int soi_protocol, soi_kind;
  union {
    in_sockinfo pri_in;
    struct {
      in_sockinfo tcpsi_ini;
      int tcpsi_state;
    } pri_tcp;
  } soi_proto;
  short soi_options;
};
struct socket_fdinfo {
  socket_info psi;
};
