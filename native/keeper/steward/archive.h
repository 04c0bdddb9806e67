// A job's files, which tell its story whether or not its steward can be asked.
#pragma once

#include "common/charter.h"
#include "keeper/steward/ring.h"

namespace procguard::steward {

class Archive {
 public:
  // The journal stays locked for as long as the steward lives.
  static os::Result<Archive> create(const Charter& charter);

  // The first failure of the log, once. Nothing more is written there, so that it has no gap.
  std::optional<os::Error> addOutput(int slot, std::string_view bytes);
  void addEvent(const std::string& json);

  Ring& output() { return rings_.front(); }
  const std::vector<std::string>& events() const { return events_; }

 private:
  Archive() = default;

  std::unique_ptr<os::PrivateFile> journal_;
  std::vector<std::string> events_;
  // Of both streams, and then of each if they are apart.
  std::vector<Ring> rings_;
  std::unique_ptr<os::PrivateFile> log_;
};

}  // namespace procguard::steward
