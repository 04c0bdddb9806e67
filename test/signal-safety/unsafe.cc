// What the check has to catch: an allocation two calls down, and a call through a pointer.
#include <csignal>
#include <cstdlib>

void* (*volatile unknown)();
void* volatile kept;

[[gnu::noinline]] void allocate() {
  kept = std::malloc(1);
}

void unsafeHandler(int, siginfo_t*, void*) {
  allocate();
  kept = unknown();
}
