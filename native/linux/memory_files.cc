#include "linux/memory_files.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "common/amount_over.h"
#include "linux/proc_lines.h"
#include "os/features.h"

namespace procguard::procfs {
namespace {

Path fileOfThread(os::Pid pid, os::Pid thread, const char* name) {
  return Path("/proc/", pid, "/task/", thread, name);
}

template <typename Figures>
os::Result<Figures> readFigures(const Path& path) {
  Figures figures;
  const auto read =
      forEachLineIn(path.get(), [&](std::string_view line) { figures.takeLine(line); });
  if (!read) return read.error();
  return figures;
}

// Not by asking each mapped file, which may be on a mount that hangs.
std::vector<Device> listTmpfsDevices(os::Pid pid, os::Pid thread) {
  std::vector<Device> devices;
  static_cast<void>(
      forEachLineIn(fileOfThread(pid, thread, "/mountinfo").get(), [&](std::string_view line) {
        if (const auto device = parseTmpfsDevice(line)) devices.push_back(*device);
      }));
  return devices;
}

// `visit` is also told whether the mapping is of shared memory.
template <typename Visit>
os::Status forEachMapping(os::Pid pid, os::Pid thread, Visit visit) {
  const std::vector<Device> tmpfs = listTmpfsDevices(pid, thread);
  Mapping mapping;
  Pages pages;
  const auto finishMapping = [&] {
    const bool isOnTmpfs = std::find(tmpfs.begin(), tmpfs.end(), mapping.device) != tmpfs.end();
    if (pages.resident != 0) visit(mapping, pages, mapping.isSegment || isOnTmpfs);
    pages = {};
  };
  const auto read =
      forEachLineIn(fileOfThread(pid, thread, "/smaps").get(), [&](std::string_view line) {
        const auto next = parseMapping(line);
        if (!next) return pages.takeLine(line);
        finishMapping();
        mapping = *next;
      });
  finishMapping();
  return read;
}

// A search takes time for each page, present or not.
bool isWorthSearching(const Mapping& mapping, const Pages& pages) {
  constexpr uint64_t kAnySizeUpTo = uint64_t{16} << 30U;
  constexpr uint64_t kSparsest = 64;
  return mapping.size <= kAnySizeUpTo || mapping.size / kSparsest <= pages.resident;
}

}  // namespace

os::Result<Sizes> readSizes(os::Pid pid, os::Pid thread) {
  auto sizes = readFigures<Sizes>(fileOfThread(pid, thread, "/status"));
  if (sizes && os::isDisabled("rss-kinds")) return Sizes{sizes->mapped, sizes->resident};
  return sizes;
}

os::Result<posix::MemoryShare> readShare(os::Pid pid, os::Pid thread) {
  posix::MemoryShare share;
  const auto add = [&](const Pages& pages, uint64_t anonymous, uint64_t shared) {
    share.anonymousBytes += amountOver(anonymous, pages.lazilyFreed);
    share.sharedBytes += shared;
    share.lazilyFreedBytes += pages.lazilyFreed;
  };
  if (!os::isDisabled("smaps-rollup")) {
    const auto summary = readFigures<Pages>(fileOfThread(pid, thread, "/smaps_rollup"));
    if (summary && summary->anonymousShare) {
      add(*summary, *summary->anonymousShare, summary->sharedShare);
      return share;
    }
  }
  const auto read =
      forEachMapping(pid, thread, [&](const Mapping&, const Pages& pages, bool isShared) {
        const uint64_t anonymous = pages.leastAnonymousShare();
        add(pages, anonymous, isShared ? amountOver(pages.share, anonymous) : 0);
      });
  if (!read) return read.error();
  return share;
}

void SharedPages::addThoseOf(os::Pid pid, os::Pid thread) {
  const auto pagemap = openFile(fileOfThread(pid, thread, "/pagemap").get());
  const bool canSearch = pagemap && !os::isDisabled("pagemap");
  static_cast<void>(
      forEachMapping(pid, thread, [&](const Mapping& mapping, const Pages& pages, bool isShared) {
        if (!isShared) return;
        File& file = files_[{mapping.device, mapping.inode}];
        file.leastBytes = std::max(file.leastBytes, amountOver(pages.resident, pages.anonymous));
        if (canSearch && isWorthSearching(mapping, pages)) locate(pagemap->get(), mapping, file);
      }));
}

void SharedPages::locate(int pagemap, const Mapping& mapping, File& file) {
  // The page is present, and is not a private copy.
  constexpr uint64_t kSharedPage = uint64_t{1} << 63U | uint64_t{1} << 61U;
  const uint64_t pageSize = getpagesize();
  const uint64_t count = mapping.size / pageSize;
  std::array<uint64_t, 512> entries;
  for (uint64_t done = 0; done < count;) {
    const uint64_t wanted = std::min<uint64_t>(entries.size(), count - done);
    const auto position = static_cast<off_t>((mapping.start / pageSize + done) * sizeof entries[0]);
    const ssize_t size = pread(pagemap, entries.data(), wanted * sizeof entries[0], position);
    if (size <= 0) return;
    for (const uint64_t entry : std::span(entries.data(), size / sizeof entries[0])) {
      const uint64_t page = mapping.offset / pageSize + done++;
      if ((entry & kSharedPage) == kSharedPage) file.located[page / 64] |= uint64_t{1} << page % 64;
    }
  }
}

uint64_t SharedPages::bytes() const {
  uint64_t total = 0;
  for (const auto& [id, file] : files_) {
    uint64_t located = 0;
    for (const auto& [index, bits] : file.located) located += std::popcount(bits);
    total += std::max(located * getpagesize(), file.leastBytes);
  }
  return total;
}

}  // namespace procguard::procfs
