// The newest output, in a file that others read while it is written. See docs/formats.md.
#pragma once

#include <array>

#include "os/private_file.h"
#include "os/tree_streams.h"

namespace procguard::steward {

// The file has room for one write more than it keeps. So a write that is under way, or was cut off,
// touches nothing that the header vouches for.
class Ring {
 public:
  static os::Result<Ring> create(const std::string& path, uint64_t kept);

  // What the disk does not take is missing from the file, and the header says so.
  void add(std::string_view bytes);
  uint64_t end() const { return header_.end; }

  void noteSize(os::TerminalSize size);
  // In milliseconds since 1970, or zero while the lease does not run.
  static constexpr uint64_t kNever = (uint64_t{1} << 53) - 1;
  void noteLeaseEnd(uint64_t time);

 private:
  struct Header {
    std::array<char, 8> magic{'p', 'g', 'o', 'u', 't', 'p', 'u', 't'};
    uint64_t version = 1;
    uint64_t room = 0;
    uint64_t kept = 0;
    // Nothing before this is in the file.
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t leaseEnd = 0;
    uint64_t resizes = 0;
  };

  explicit Ring(std::unique_ptr<os::PrivateFile> file) : file_(std::move(file)) {}
  void addPiece(std::string_view piece);
  void saveHeader();

  std::unique_ptr<os::PrivateFile> file_;
  Header header_;
};

}  // namespace procguard::steward
