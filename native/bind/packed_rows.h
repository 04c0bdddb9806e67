// Rows as two flat blocks, which cost far less to hand to JavaScript than an object per row.
// lib/binding/rows.ts reads them.
#pragma once

#include <napi.h>

#include <string>
#include <vector>

#include "common/marker_text.h"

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

}  // namespace procguard::bind
