#include "bind/packed_rows.h"

#include <algorithm>
#include <limits>

namespace procguard::bind {
namespace {

template <typename Number>
double orNan(const std::optional<Number>& value) {
  return value ? static_cast<double>(*value) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

PackedRows::PackedRows(const std::vector<os::ProcessRow>& rows) {
  for (const os::ProcessRow& row : rows) add(row);
}

void PackedRows::add(const os::ProcessRow& row) {
  const auto argumentCount = row.argv ? std::optional(row.argv->size()) : std::nullopt;
  numbers_.insert(numbers_.end(),
                  {row.image ? 1.0 : 0.0, row.user ? 1.0 : 0.0, orNan(argumentCount),
                   static_cast<double>(row.pid), static_cast<double>(row.ppid), orNan(row.pgid),
                   orNan(row.sid), static_cast<double>(row.state), orNan(row.startedAtMs),
                   orNan(row.rssBytes), orNan(row.cpuMs)});
  addText(row.name);
  addText(formatMarker(row.start));
  if (row.image) {
    addText(row.image->path);
    addText(row.image->fileId);
  }
  if (row.user) addText(*row.user);
  if (row.argv) {
    for (const std::string& argument : *row.argv) addText(argument);
  }
}

void PackedRows::addText(std::string_view text) {
  // A stray NUL would shift every later field into another row.
  text_ += text.substr(0, text.find('\0'));
  text_ += '\0';
}

Napi::Value PackedRows::toJs(Napi::Env env) const {
  auto numbers = Napi::Float64Array::New(env, numbers_.size());
  std::copy(numbers_.begin(), numbers_.end(), numbers.Data());
  auto rows = Napi::Object::New(env);
  rows["numbers"] = numbers;
  rows["text"] = Napi::String::New(env, text_);
  return rows;
}

}  // namespace procguard::bind
