// What the user has written to a terminal, and how much of it may be typed. No system calls.
//
// A terminal that reads lines drops what does not fit into one. One that reads keys drops nothing,
// but may turn to lines at any moment. So the kernel never has more than a line's worth of one
// line. The rest is held until a reader has taken that piece: as keys, or handed over by the
// end-of-file key, which in the middle of a line only does that.
#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace procguard::posix {

class TypedInput {
 public:
  explicit TypedInput(size_t longestLine);

  void add(std::string bytes);
  size_t size() const { return bytes_.size() - typed_; }
  // Perhaps wrongly: a program can take an unfinished line, or flush it, unseen.
  bool isInMidLine() const { return line_.length > 0; }
  // The reader has had an earlier piece of this line.
  bool isLineBegun() const { return line_.isBegun; }

  // What may be typed now. Nothing if the line is held.
  std::string_view next(const termios& modes);
  void noteTyped(size_t count, const termios& modes);
  // The kernel has no unfinished line any more.
  void noteLineTaken() { line_ = {}; }

  // For a held line: its next character, to be typed along with the end-of-file key. Were the line
  // empty after all, that key alone would end the input.
  std::string_view endOfPiece() const;
  void noteHandedOver();

  // The first key such as Ctrl-C that is being held. What is before it is dropped, if the terminal
  // would have done that.
  std::optional<char> takeSignalKey(const termios& modes);

 private:
  struct Line {
    // Never less than the kernel has of it.
    size_t length = 0;
    bool quotesNext = false;
    bool isBegun = false;
  };

  // Returns how many of the bytes fit.
  size_t extend(Line& line, std::string_view bytes, const termios& modes) const;
  std::string_view rest() const { return std::string_view(bytes_).substr(typed_); }
  void skip(size_t count);

  size_t fullLength_;
  std::string bytes_;
  size_t typed_ = 0;
  // How much of the rest has no signal key.
  size_t searched_ = 0;
  Line line_;
};

}  // namespace procguard::posix
