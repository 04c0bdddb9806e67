#pragma once

#include <atomic>
#include <cstdint>

namespace procguard {

// Remembers the answer to a question about the kernel. It takes no lock, so a signal handler may
// ask; threads that race merely ask twice.
class Probe {
 public:
  template <typename Question>
  bool ask(Question question) {
    if (answer_ == Answer::None) answer_ = question() ? Answer::Yes : Answer::No;
    return answer_ == Answer::Yes;
  }

 private:
  enum class Answer : uint8_t { None, Yes, No };
  std::atomic<Answer> answer_{Answer::None};
};

}  // namespace procguard
