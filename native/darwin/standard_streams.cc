#include "posix/kernel/standard_streams.h"

#include <sys/stat.h>

#include "darwin/basic_row.h"

namespace procguard::posix {
namespace {

using Kind = StandardStream::Kind;

StandardStream describePipe(os::Pid pid, int descriptor) {
  const auto info = darwin::readDescriptorInfo<pipe_fdinfo>(pid, descriptor, PROC_PIDFDPIPEINFO);
  return {Kind::Pipe, info ? info->pipeinfo.pipe_handle : 0};
}

std::optional<StandardStream> describeFile(os::Pid pid, int descriptor) {
  const auto info =
      darwin::readDescriptorInfo<vnode_fdinfowithpath>(pid, descriptor, PROC_PIDFDVNODEPATHINFO);
  // A terminal that was hung up has been revoked, and is no longer there.
  if (!info && info.error().code == -ENOENT) return StandardStream{};
  if (!info) return std::nullopt;
  const auto& file = info->pvip.vip_vi.vi_stat;
  if (S_ISFIFO(file.vst_mode)) return StandardStream{Kind::Pipe, file.vst_ino};
  if (S_ISREG(file.vst_mode)) return StandardStream{Kind::File};
  const std::string path = darwin::toText(info->pvip.vip_path);
  const bool isTerminal = path.starts_with("/dev/tty") || path == "/dev/console";
  return StandardStream{isTerminal ? Kind::Terminal : Kind::Other};
}

}  // namespace

std::optional<std::array<StandardStream, 3>> readStandardStreams(os::Pid pid) {
  const auto open = darwin::listDescriptors(pid);
  if (!open) return std::nullopt;
  std::array<StandardStream, 3> streams;
  for (const auto [descriptor, type] : *open) {
    if (descriptor > STDERR_FILENO) continue;
    std::optional stream = StandardStream{};
    if (type == PROX_FDTYPE_SOCKET) stream = {Kind::Socket};
    if (type == PROX_FDTYPE_PIPE) stream = describePipe(pid, descriptor);
    if (type == PROX_FDTYPE_VNODE) stream = describeFile(pid, descriptor);
    if (!stream) return std::nullopt;
    streams[descriptor] = *stream;
  }
  return streams;
}

std::vector<PipeEnd> listPipeEnds(os::Pid pid) {
  std::vector<PipeEnd> ends;
  const auto open = darwin::listDescriptors(pid);
  if (!open) return ends;
  for (const auto [descriptor, type] : *open) {
    if (type != PROX_FDTYPE_PIPE) continue;
    const auto info = darwin::readDescriptorInfo<pipe_fdinfo>(pid, descriptor, PROC_PIDFDPIPEINFO);
    if (info)
      ends.push_back({descriptor, info->pipeinfo.pipe_handle, info->pipeinfo.pipe_peerhandle});
  }
  return ends;
}

Descriptor reopenPipe(os::Pid, int, uint64_t) {
  return {};
}

bool canReopenPipes() {
  return false;
}

uint64_t pipeIdOf(int descriptor) {
  struct stat file {};
  if (fstat(descriptor, &file) != 0 || !S_ISFIFO(file.st_mode)) return 0;
  const uint64_t handle = describePipe(getpid(), descriptor).id;
  return handle != 0 ? handle : file.st_ino;
}

}  // namespace procguard::posix
