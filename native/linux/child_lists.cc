#include "linux/child_lists.h"

#include "linux/probe.h"
#include "os/features.h"

namespace procguard::procfs {
namespace {

// Read at load, because a signal handler cannot.
const bool kDisabled = os::isDisabled("children-file");

}  // namespace

bool hasChildLists() {
  static Probe probe;
  return !kDisabled && probe.ask([] {
    return access(Path("/proc/self/task/", getpid(), "/children").get(), F_OK) == 0;
  });
}

}  // namespace procguard::procfs
