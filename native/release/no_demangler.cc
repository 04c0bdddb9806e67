// Release builds carry their own C++ runtime. Its demangler, a good part of each binary, serves
// only to word the message for an uncaught exception. This keeps it out, and the raw name is shown.
#include <cstddef>

extern "C" char* __cxa_demangle(const char*, char*, size_t*, int* status) {
  constexpr int kNotAValidName = -2;
  if (status != nullptr) *status = kNotAValidName;
  return nullptr;
}
