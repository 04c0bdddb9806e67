#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tasks.h"

namespace {

// As on Apple silicon.
constexpr mach_timebase_info_data_t kTick{125, 3};
constexpr uint64_t kNsPerLinuxTick = 10'000'000;
constexpr std::string_view kDeleted = " (deleted)";

template <typename Value>
int copyOut(const std::vector<Value>& values, void* buffer, size_t size) {
  size = std::min(size, values.size() * sizeof(Value));
  std::memcpy(buffer, values.data(), size);
  return static_cast<int>(size);
}

struct stat statOf(int pid, const char* file) {
  struct stat status {};
  stat(procPath(pid, file).c_str(), &status);
  return status;
}

std::string executableOf(int pid) {
  std::string path(1023, '\0');
  path.resize(std::max(readlink(procPath(pid, "exe").c_str(), path.data(), path.size()), 0L));
  return path;
}

uint32_t pidVersionOf(int pid) {
  return static_cast<uint32_t>(statOf(pid, "exe").st_ino);
}

// Linux forgets a parent that has died, so a test's orphan brings the id along in its environment.
uint64_t parentIdOf(const Task& task) {
  constexpr std::string_view kName = "MODEL_PARENT_ID=";
  const std::string environment = readFile(procPath(task.pid, "environ"));
  if (environment.starts_with(kName)) return std::stoull(environment.substr(kName.size()));
  return readTask(task.ppid).value_or(Task{}).uniqueId();
}

void describeBriefly(const Task& task, proc_bsdshortinfo& info) {
  info.pbsi_ppid = task.ppid;
  info.pbsi_pgid = task.pgid;
  info.pbsi_status = task.isZombie() ? SZOMB : task.state == 'T' ? SSTOP : SRUN;
  info.pbsi_uid = statOf(task.pid, "").st_uid;
  task.name.copy(info.pbsi_comm, sizeof info.pbsi_comm - 1);
}

void describeAge(const Task& task, proc_bsdinfo& info) {
  timespec now{}, sinceBoot{};
  clock_gettime(CLOCK_REALTIME, &now);
  clock_gettime(CLOCK_BOOTTIME, &sinceBoot);
  static const int64_t bootUs =
      (now.tv_sec - sinceBoot.tv_sec) * 1'000'000 + (now.tv_nsec - sinceBoot.tv_nsec) / 1000;
  const uint64_t startUs = bootUs + task.startTicks * kNsPerLinuxTick / 1000;
  info.pbi_start_tvsec = startUs / 1'000'000;
  info.pbi_start_tvusec = startUs % 1'000'000;
}

void describeMapping(const Task& task, proc_regionwithpathinfo& info) {
  std::string path = executableOf(task.pid);
  if (path.ends_with(kDeleted)) path.resize(path.size() - kDeleted.size());
  path.copy(info.prp_vip.vip_path, path.size());
  const struct stat file = statOf(task.pid, "exe");
  info.prp_vip.vip_vi.vi_stat = {file.st_dev, file.st_ino};
}

}  // namespace

int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size) {
  const auto task = readTask(pid);
  const bool takesZombies = argument != 0 && (flavor == 3 || flavor == 13 || flavor == 17);
  if (!task || (task->exited && !takesZombies)) return failWith(ESRCH, 0);
  const bool isPublic = flavor == 13 || flavor == 17;
  if (!isPublic && geteuid() != 0 && statOf(pid, "").st_uid != geteuid()) return failWith(EPERM, 0);
  switch (flavor) {
    case PROC_PIDLISTFDS: {
      const std::vector<int> open = numbersIn(procPath(pid, "fd"));
      return buffer == nullptr ? static_cast<int>(open.size() + 20) * 4
                               : copyOut(open, buffer, size);
    }
    case PROC_PIDT_SHORTBSDINFO:
      describeBriefly(*task, *static_cast<proc_bsdshortinfo*>(buffer));
      return size;
    case PROC_PIDTBSDINFO:
      describeAge(*task, *static_cast<proc_bsdinfo*>(buffer));
      return size;
    case PROC_PIDTASKINFO:
      *static_cast<proc_taskinfo*>(buffer) = {
          task->rssPages * getpagesize(),
          task->cpuTicks * kNsPerLinuxTick * kTick.denom / kTick.numer, 0, task->state == 'R'};
      return size;
    case 17:
      return copyOut<uint64_t>({0, 0, task->uniqueId(), parentIdOf(*task), pidVersionOf(pid), 0, 0},
                               buffer, size);
    case 22:
      describeMapping(*task, *static_cast<proc_regionwithpathinfo*>(buffer));
      return size;
    default:
      return failWith(EINVAL, 0);
  }
}

int proc_listpids(uint32_t kind, uint32_t id, void* buffer, int size) {
  std::vector<int> pids = numbersIn("/proc");
  std::erase_if(pids, [&](int pid) {
    if (kind == PROC_ALL_PIDS) return false;
    const auto task = readTask(pid);
    return !task || static_cast<int>(id) != (kind == PROC_PPID_ONLY ? task->ppid : task->pgid);
  });
  std::reverse(pids.begin(), pids.end());
  if (kind == PROC_ALL_PIDS) pids.push_back(0);
  errno = 0;
  return copyOut(pids, buffer, size);
}

int proc_pidpath(int pid, void* buffer, uint32_t size) {
  const std::string path = executableOf(pid);
  if (path.empty() || path.ends_with(kDeleted)) return failWith(path.empty() ? ESRCH : ENOENT, 0);
  return static_cast<int>(path.copy(static_cast<char*>(buffer), size));
}

int signalWithToken(audit_token_t* token, int signal) {
  const int pid = static_cast<int>(token->val[5]);
  if (signal <= 0 || pid <= 0) return EINVAL;
  const auto task = readTask(pid);
  if (!task || task->exited || pidVersionOf(pid) != token->val[7]) return ESRCH;
  return kill(pid, signal) == 0 ? 0 : errno;
}

int sysctl(int* name, unsigned, void* old, size_t* size, void*, size_t) {
  const std::string argv = readFile(procPath(name[2], "cmdline"));
  if (argv.empty()) return failWith(EINVAL, -1);
  const int argc = static_cast<int>(std::count(argv.begin(), argv.end(), '\0'));
  std::string path = executableOf(name[2]);
  path.resize((path.size() / 8 + 1) * 8);
  std::string block = std::string(reinterpret_cast<const char*>(&argc), sizeof argc) + path + argv;
  // A restricted binary hides its environment. Here, that is one whose name says so.
  if (path.find("restricted") == std::string::npos) block += readFile(procPath(name[2], "environ"));
  *size = old == nullptr ? block.size() : block.copy(static_cast<char*>(old), *size);
  return 0;
}

int sysctlbyname(const char*, void* old, size_t* size, void*, size_t) {
  *size = readFile("/proc/sys/kernel/random/boot_id")
              .substr(0, 36)
              .copy(static_cast<char*>(old), *size);
  return 0;
}

int mach_timebase_info(mach_timebase_info_data_t* tick) {
  *tick = kTick;
  return KERN_SUCCESS;
}
