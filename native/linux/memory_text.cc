#include "linux/memory_text.h"

#include "common/amount_over.h"
#include "linux/text_fields.h"

namespace procguard::procfs {
namespace {

uint64_t takeKibibytes(std::string_view& line) {
  uint64_t kibibytes = 0;
  return text::parseNumber(text::takeWord(line), kibibytes) ? kibibytes * 1024 : 0;
}

std::optional<Device> parseDevice(std::string_view word, int base) {
  uint32_t majorNumber = 0;
  uint32_t minorNumber = 0;
  if (!text::parseNumber(text::takeUntil(word, ':'), majorNumber, base) ||
      !text::parseNumber(word, minorNumber, base)) {
    return std::nullopt;
  }
  return Device{majorNumber} << 32U | minorNumber;
}

// As shared anonymous mappings, with a name or without, memfds and System V segments appear.
bool namesSegment(std::string_view name) {
  return name == "/dev/zero" || name.starts_with("[anon_shmem:") || name.starts_with("/memfd:") ||
         name.starts_with("/SYSV");
}

}  // namespace

void Sizes::takeLine(std::string_view line) {
  const std::string_view label = text::takeWord(line);
  if (label == "VmSize:") mapped = takeKibibytes(line);
  if (label == "VmRSS:") resident = takeKibibytes(line);
  if (label == "RssAnon:") anonymous = takeKibibytes(line);
  if (label == "RssShmem:") shared = takeKibibytes(line);
  if (label == "RssFile:") file = takeKibibytes(line);
}

void Pages::takeLine(std::string_view line) {
  const std::string_view label = text::takeWord(line);
  if (label == "Rss:") resident = takeKibibytes(line);
  if (label == "Anonymous:") anonymous = takeKibibytes(line);
  if (label == "Private_Dirty:") privateDirty = takeKibibytes(line);
  if (label == "LazyFree:") lazilyFreed = takeKibibytes(line);
  if (label == "Pss:") share = takeKibibytes(line);
  if (label == "Pss_Anon:") anonymousShare = takeKibibytes(line);
  if (label == "Pss_Shmem:") sharedShare = takeKibibytes(line);
}

uint64_t Pages::leastAnonymousShare() const {
  return std::max(amountOver(share, amountOver(resident, anonymous)),
                  std::min(anonymous, privateDirty));
}

std::optional<Mapping> parseMapping(std::string_view line) {
  Mapping mapping;
  uint64_t end = 0;
  std::string_view range = text::takeWord(line);
  if (!text::parseNumber(text::takeUntil(range, '-'), mapping.start, 16) ||
      !text::parseNumber(range, end, 16)) {
    return std::nullopt;
  }
  text::takeWord(line);  // The permissions.
  if (!text::parseNumber(text::takeWord(line), mapping.offset, 16)) return std::nullopt;
  const auto device = parseDevice(text::takeWord(line), 16);
  if (!device || !text::parseNumber(text::takeWord(line), mapping.inode)) return std::nullopt;
  mapping.size = amountOver(end, mapping.start);
  mapping.device = *device;
  mapping.isSegment = *device >> 32U == 0 && namesSegment(text::takeWord(line));
  return mapping;
}

std::optional<Device> parseTmpfsDevice(std::string_view line) {
  // Blanks in paths are escaped, so a lone dash can only be the one before the type.
  const size_t dash = line.find(" - ");
  if (dash == std::string_view::npos || !line.substr(dash).starts_with(" - tmpfs "))
    return std::nullopt;
  text::takeWord(line);  // The mount's id, and its parent's.
  text::takeWord(line);
  return parseDevice(text::takeWord(line), 10);
}

}  // namespace procguard::procfs
