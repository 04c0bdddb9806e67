#include <algorithm>
#include <cstring>

#include "tasks.h"

namespace {

// The system's own programs hide their environment. Node is not one of them, wherever it is here.
bool isRestricted(std::string_view path) {
  return (path.starts_with("/usr/bin/") || path.starts_with("/bin/")) && !path.ends_with("/node");
}

int readArgumentBlock(int pid, void* old, size_t* size) {
  const std::string argv = readFile(procPath(pid, "cmdline"));
  if (argv.empty()) return failWith(EINVAL, -1);
  // The count is that of the exec, which a process that has overwritten its arguments must tell.
  int argc = numberInEnvironment(pid, "MODEL_ARGC");
  if (argc == 0) argc = static_cast<int>(std::count(argv.begin(), argv.end(), '\0'));
  std::string path = executableOf(pid);
  const std::string environment = isRestricted(path) ? "" : readFile(procPath(pid, "environ"));
  path.resize((path.size() / 8 + 1) * 8);
  const std::string block =
      std::string(reinterpret_cast<const char*>(&argc), sizeof argc) + path + argv + environment;
  *size = old == nullptr ? block.size() : block.copy(static_cast<char*>(old), *size);
  return 0;
}

// A process that is not there is no error: the answer is just empty.
int describeProcess(int pid, kinfo_proc& info, size_t* size) {
  const std::string status = readFile(procPath(pid, "status"));
  const size_t at = status.find("\nSigCgt:");
  *size = at == std::string::npos ? 0 : sizeof info;
  if (*size == 0) return 0;
  info.kp_proc.p_sigcatch = std::strtoull(&status[at + 8], nullptr, 16);
  info.kp_proc.p_sigignore = std::strtoull(&status[status.find("\nSigIgn:") + 8], nullptr, 16);
  return 0;
}

}  // namespace

int sysctl(int* name, unsigned, void* old, size_t* size, void*, size_t) {
  if (name[1] == KERN_PROCARGS2) return readArgumentBlock(name[2], old, size);
  return describeProcess(name[3], *static_cast<kinfo_proc*>(old), size);
}

// What is denied here is what the sandboxes of coding agents deny.
int sysctlbyname(const char* name, void* old, size_t* size, void*, size_t) {
  const std::string_view wanted = name;
  if (wanted.starts_with("net.inet.")) return listSockets(name, old, size);
  if (wanted == "hw.tbfrequency_compat") {
    std::memcpy(old, &kTicksPerSecond, *size = sizeof(uint32_t));
    return 0;
  }
  if (wanted != "kern.bootsessionuuid" || lacks("boot-id")) return failWith(EPERM, -1);
  const std::string id = readFile("/proc/sys/kernel/random/boot_id").substr(0, 36);
  *size = id.copy(static_cast<char*>(old), *size);
  return 0;
}

// As under Rosetta, where it does not describe the kernel's ticks.
int mach_timebase_info(mach_timebase_info_data_t* tick) {
  *tick = {1, 1};
  return KERN_SUCCESS;
}
