#include "linux/usage_text.h"

#include "linux/text_fields.h"

namespace procguard::procfs {

Writes parseWrites(std::string_view io) {
  Writes writes;
  while (!io.empty()) {
    std::string_view line = text::takeUntil(io, '\n');
    const std::string_view label = text::takeWord(line);
    if (label == "wchar:") text::parseNumber(text::takeWord(line), writes.toAnything);
    if (label == "write_bytes:") text::parseNumber(text::takeWord(line), writes.toStorage);
  }
  return writes;
}

}  // namespace procguard::procfs
