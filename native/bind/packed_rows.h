// Rows as two flat blocks, which cost far less to hand to JavaScript than an object per row.
// lib/binding/rows.ts reads them.
#pragma once

#include <napi.h>

#include <string>
#include <vector>

#include "os/process.h"

namespace procguard::bind {

class PackedRows {
 public:
  // Needs no JavaScript thread.
  explicit PackedRows(const std::vector<os::ProcessRow>& rows);

  // A NativeRows.
  Napi::Value toJs(Napi::Env env) const;

 private:
  void add(const os::ProcessRow& row);
  void addText(std::string_view text);

  std::vector<double> numbers_;
  std::string text_;
};

// "<start time>" or "<start time>-<unique id>".
std::string formatMarker(const os::StartMarker& start);
// Any other text gives a marker that matches no process.
os::StartMarker parseMarker(std::string_view text);

}  // namespace procguard::bind
