// Tells whether a tree has written, where the host has not said so: it may be suspended.
#pragma once

#include <functional>

#include "policy/look.h"

namespace procguard::posix {

// Calls its argument with the read end of each captured output.
using ForEachOutput = std::function<void(const std::function<void(int)>&)>;

class OutputGauge {
 public:
  explicit OutputGauge(ForEachOutput forEachOutput) : forEachOutput_(std::move(forEachOutput)) {}

  void operator()(policy::Look& look);

 private:
  ForEachOutput forEachOutput_;
  size_t lastCount_ = 0;
  policy::Time countedAt_;
};

}  // namespace procguard::posix
