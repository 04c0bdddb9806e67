#include "keeper/posix/outputs.h"

#include <fcntl.h>

#include <algorithm>

#include "posix/kernel/standard_streams.h"

namespace procguard::keeper {
namespace {

// False at the end of the stream.
bool discardFrom(int output) {
  constexpr int kMostReads = 64;
  std::array<char, 16384> bytes;
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = read(output, bytes.data(), bytes.size());
    if (count <= 0) return count < 0 && errno == EAGAIN;
  }
  return true;
}

}  // namespace

Outputs::Outputs(const posix::protocol::Start& request) {
  int next = posix::protocol::kFirstOutputDescriptor;
  for (const uint8_t slot : request.outputSlots) ends_.push_back({posix::Descriptor(next++), slot});
  for (uint8_t slot = STDOUT_FILENO; slot <= STDERR_FILENO; ++slot) {
    const bool isGiven = slot < request.hasDescriptor.size() && request.hasDescriptor[slot] != 0;
    const bool isHostsOwn = std::ranges::count(request.pipeSlots, slot) != 0;
    const uint64_t pipe = isGiven && posix::canReopenPipes() ? posix::pipeIdOf(next + slot) : 0;
    if (pipe != 0) unheld_.try_emplace(pipe, End{.slot = slot, .isHostsOwn = isHostsOwn});
  }
}

posix::ForEachOutput Outputs::captured() {
  if (std::ranges::count(ends_, 0, &End::slot) == 0) return nullptr;
  return [this](const std::function<void(int)>& visit) {
    for (const End& end : ends_) {
      if (end.slot == 0) visit(end.descriptor.get());
    }
  };
}

void Outputs::close(int slot) {
  std::erase_if(ends_, [slot](const End& end) { return end.slot == slot; });
}

void Outputs::outliveHost(Members& members) {
  for (const End& end : ends_) fcntl(end.descriptor.get(), F_SETFL, O_NONBLOCK);
  if (unheld_.empty()) return;
  for (const os::Member& member : toMembers(members.list())) {
    const auto streams =
        unheld_.empty() ? std::nullopt : posix::readStandardStreams(member.process.pid);
    for (int slot = STDOUT_FILENO; streams && slot <= STDERR_FILENO; ++slot) {
      const posix::StandardStream& stream = (*streams)[static_cast<size_t>(slot)];
      if (stream.kind != posix::StandardStream::Kind::Pipe) continue;
      auto wanted = unheld_.extract(stream.id);
      if (wanted)
        wanted.mapped().descriptor = posix::reopenPipe(member.process.pid, slot, stream.id);
      if (wanted && wanted.mapped().descriptor) ends_.push_back(std::move(wanted.mapped()));
    }
  }
}

// One that has ended stays open all the same: to close a terminal would hang it up.
std::vector<int> Outputs::drain() {
  std::vector<int> flowing;
  for (const End& end : ends_) {
    if (end.isHostsOwn && discardFrom(end.descriptor.get()))
      flowing.push_back(end.descriptor.get());
  }
  return flowing;
}

}  // namespace procguard::keeper
