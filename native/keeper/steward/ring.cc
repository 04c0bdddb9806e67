#include "keeper/steward/ring.h"

#include <algorithm>

namespace procguard::steward {
namespace {

constexpr uint64_t kLargestWrite = 64 * 1024;
constexpr uint64_t kResizesKept = 28;
constexpr uint64_t kDataOffset = 512;

struct Resize {
  uint64_t at;
  uint32_t columns;
  uint32_t rows;
};

template <typename Record>
std::string_view bytesOf(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace

os::Result<Ring> Ring::create(const std::string& path, uint64_t kept) {
  static_assert(sizeof(Header) + kResizesKept * sizeof(Resize) == kDataOffset);
  auto file = os::createFile(path);
  if (!file) return file.error();
  Ring ring(std::move(*file));
  ring.header_.kept = kept;
  ring.header_.room = kept + std::min(kept, kLargestWrite);
  std::string front(bytesOf(ring.header_));
  front.resize(kDataOffset);
  if (const auto written = ring.file_->writeAt(0, front); !written) return written.error();
  return ring;
}

void Ring::add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (header_.kept == 0 || bytes.size() > header_.kept) {
      const size_t passed = bytes.size() - static_cast<size_t>(header_.kept);
      bytes.remove_prefix(passed);
      header_.start = header_.end += passed;
    } else {
      const uint64_t beforeWrap = header_.room - header_.end % header_.room;
      const uint64_t before = header_.end;
      addPiece(bytes.substr(0, std::min(header_.room - header_.kept, beforeWrap)));
      bytes.remove_prefix(header_.end - before);
    }
    saveHeader();
  }
}

void Ring::addPiece(std::string_view piece) {
  if (file_->writeAt(kDataOffset + header_.end % header_.room, piece)) {
    header_.end += piece.size();
  } else if (header_.start == 0 && header_.end > 1 && header_.end < header_.room) {
    // The file cannot grow, so it wraps at the size that it has.
    header_.room = header_.end;
    header_.kept = header_.room - std::min(header_.room / 2, kLargestWrite);
  } else {
    header_.start = header_.end += piece.size();
  }
}

void Ring::noteSize(os::TerminalSize size) {
  const uint64_t place = sizeof(Header) + header_.resizes % kResizesKept * sizeof(Resize);
  if (file_->writeAt(place, bytesOf(Resize{header_.end, size.columns, size.rows})))
    ++header_.resizes;
  saveHeader();
}

void Ring::noteLeaseEnd(uint64_t time) {
  header_.leaseEnd = time;
  saveHeader();
}

// Its place on the disk exists already. If even this fails, nobody can be told.
void Ring::saveHeader() {
  static_cast<void>(file_->writeAt(0, bytesOf(header_)));
}

}  // namespace procguard::steward
