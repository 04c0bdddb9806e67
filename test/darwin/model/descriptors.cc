#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tasks.h"

namespace {

std::string pathOf(int pid, int descriptor) {
  return procPath(pid, "fd/") + std::to_string(descriptor);
}

// Zero if it is closed. On macOS, Node's children get only the descriptors that were named, so here
// no Node shows a high one that it inherited.
uint32_t typeOf(int pid, int descriptor) {
  const std::string target = readLink(pathOf(pid, descriptor));
  if (target.starts_with("pipe:")) {
    const bool isShed = descriptor > 200 && pid != getpid() && executableOf(pid).ends_with("/node");
    return isShed ? 0 : PROX_FDTYPE_PIPE;
  }
  if (target.starts_with("socket:")) return PROX_FDTYPE_SOCKET;
  if (target.starts_with("anon_inode:")) return PROX_FDTYPE_KQUEUE;
  return target.empty() ? 0 : PROX_FDTYPE_VNODE;
}

// Each end has a handle of its own. The link's mode tells which end this is.
void describePipe(const std::string& path, uint64_t inode, pipe_fdinfo& info) {
  struct stat link {};
  lstat(path.c_str(), &link);
  const uint64_t handle = inode << 1 | ((link.st_mode & S_IWUSR) != 0 ? 1 : 0);
  info.pipeinfo = {handle, handle ^ 1};
  if ((handle & 1) != 0) return;
  // A read end forgets its peer once that is closed, and shows what it holds as its size.
  pollfd end{.fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  int unread = 0;
  if (poll(&end, 1, 0) > 0) info.pipeinfo.pipe_peerhandle = 0;
  ioctl(end.fd, FIONREAD, &unread);
  info.pipeinfo.pipe_stat.vst_size = unread;
  close(end.fd);
}

void describeFile(const std::string& path, const struct stat& file, vnode_info_path& info) {
  std::string target = readLink(path);
  if (target.starts_with("/dev/pts/")) target.replace(0, 9, "/dev/ttys");
  target.copy(info.vip_path, target.size());
  info.vip_vi.vi_stat = {file.st_dev, file.st_ino, file.st_mode};
}

}  // namespace

std::vector<proc_fdinfo> descriptorsOf(int pid) {
  std::vector<proc_fdinfo> open;
  for (const int descriptor : numbersIn(procPath(pid, "fd"))) {
    if (const uint32_t type = typeOf(pid, descriptor)) open.push_back({descriptor, type});
  }
  return open;
}

int proc_pidfdinfo(int pid, int descriptor, int flavor, void* buffer, int size) {
  const auto task = readTask(pid);
  if (!task || task->exited) return failWith(ESRCH, 0);
  const std::string path = pathOf(pid, descriptor);
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return failWith(errno == EACCES ? EPERM : EBADF, 0);
  const uint32_t type = typeOf(pid, descriptor);
  if (flavor == PROC_PIDFDSOCKETINFO) {
    if (type != PROX_FDTYPE_SOCKET) return failWith(ENOTSOCK, 0);
    return describeSocket(pid, descriptor, buffer, size);
  }
  if (flavor == PROC_PIDFDPIPEINFO && type == PROX_FDTYPE_PIPE) {
    describePipe(path, file.st_ino, *static_cast<pipe_fdinfo*>(buffer));
  } else if (flavor == PROC_PIDFDVNODEPATHINFO && type == PROX_FDTYPE_VNODE) {
    describeFile(path, file, static_cast<vnode_fdinfowithpath*>(buffer)->pvip);
  } else {
    return failWith(EBADF, 0);
  }
  return size;
}
