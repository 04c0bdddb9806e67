#include "win32/process_internals.h"

#include <winternl.h>

#include <algorithm>
#include <cstddef>
#include <unordered_map>

#include "os/features.h"
#include "win32/command_line.h"
#include "win32/errors.h"
#include "win32/exported.h"
#include "win32/process_queries.h"
#include "win32/text.h"

namespace procguard::win32 {
namespace {

constexpr NTSTATUS kLengthMismatch = static_cast<NTSTATUS>(0xC0000004);
constexpr int kCommandLineInformation = 60;

// The start of SYSTEM_PROCESS_INFORMATION, most of which the SDK declares only as reserved bytes.
struct SystemProcess {
  ULONG nextOffset;
  ULONG threadCount;
  uint64_t unused1[3];
  uint64_t createTime;
  uint64_t userTime;
  uint64_t kernelTime;
  UNICODE_STRING name;
  LONG basePriority;
  ULONG_PTR pid;
  ULONG_PTR parentPid;
  ULONG handleCount;
  ULONG sessionId;
  ULONG_PTR unused2[3];
  ULONG pageFaults;
  SIZE_T peakWorkingSet;
  SIZE_T workingSet;
};
static_assert(offsetof(SystemProcess, pid) ==
              offsetof(SYSTEM_PROCESS_INFORMATION, UniqueProcessId));

// PROCESS_BASIC_INFORMATION, whose last field the SDK and MinGW name differently.
struct BasicInformation {
  NTSTATUS exitStatus;
  PEB* peb;
  ULONG_PTR unused[3];
  ULONG_PTR parentPid;
};
static_assert(sizeof(BasicInformation) == sizeof(PROCESS_BASIC_INFORMATION));

// The start of RTL_USER_PROCESS_PARAMETERS.
struct ConsoleParameters {
  ULONG unused[4];
  HANDLE console;
  ULONG consoleFlags;
  std::array<HANDLE, 3> stdio;
};

// More of the same, with what follows the command line.
struct EnvironmentParameters {
  RTL_USER_PROCESS_PARAMETERS declared;
  const wchar_t* environment;
};
static_assert(offsetof(EnvironmentParameters, environment) == 0x80);

std::wstring_view view(const UNICODE_STRING& text) {
  return {text.Buffer, text.Length / sizeof(wchar_t)};
}

// All zero on failure.
BasicInformation basicInformation(HANDLE process) {
  BasicInformation info{};
  NtQueryInformationProcess(process, ProcessBasicInformation, &info, sizeof info, nullptr);
  return info;
}

os::Result<std::vector<uint64_t>> readSystemTable() {
  for (ULONG bytes = 512 * 1024;;) {
    std::vector<uint64_t> table(bytes / sizeof(uint64_t) + 1);
    ULONG needed = 0;
    const NTSTATUS status =
        NtQuerySystemInformation(SystemProcessInformation, table.data(), bytes, &needed);
    if (status >= 0) return table;
    if (status != kLengthMismatch) {
      SetLastError(RtlNtStatusToDosError(status));
      return lastError("NtQuerySystemInformation");
    }
    // The table grows between calls.
    bytes = std::max(bytes, needed) / 2 * 3;
  }
}

// Having no threads is not proof of an end: the kernel's own containers have none either.
os::ProcessState stateOfThreadless(const os::ProcessRef& process) {
  const auto opened = openProcess(process);
  const bool ended = opened ? isSignaled(opened->get()) : opened.error().code == os::kNoSuchProcess;
  return ended ? os::ProcessState::Zombie : os::ProcessState::Unknown;
}

os::ProcessRow toRow(const SystemProcess& entry) {
  os::ProcessRow row;
  row.pid = static_cast<os::Pid>(entry.pid);
  row.ppid = static_cast<os::Pid>(entry.parentPid);
  row.name = narrow(view(entry.name));
  row.rssBytes = entry.workingSet;
  setTimes(row, entry.createTime, entry.userTime + entry.kernelTime);
  row.state = entry.threadCount > 0 ? os::ProcessState::Running : stateOfThreadless(row.ref());
  return row;
}

void forgetStaleParents(std::vector<os::ProcessRow>& rows) {
  std::unordered_map<os::Pid, uint64_t> created;
  for (const os::ProcessRow& row : rows) created[row.pid] = row.start.startTime;
  for (os::ProcessRow& row : rows) {
    const auto parent = created.find(row.ppid);
    if (parent == created.end() || parent->second > row.start.startTime) row.ppid = 0;
  }
}

std::optional<std::string> askCommandLine(HANDLE process) {
  if (os::isDisabled("command-line-query")) return std::nullopt;
  struct Answer {
    UNICODE_STRING text;
    wchar_t storage[kLongestText + 1];
  };
  const auto answer = std::make_unique<Answer>();
  if (NtQueryInformationProcess(process, static_cast<PROCESSINFOCLASS>(kCommandLineInformation),
                                answer.get(), sizeof(Answer), nullptr) < 0) {
    return std::nullopt;
  }
  return narrow(view(answer->text));
}

bool readMemory(HANDLE process, const void* remote, void* local, size_t bytes) {
  return remote != nullptr && ReadProcessMemory(process, remote, local, bytes, nullptr);
}

template <typename Parameters>
std::optional<Parameters> readParameters(HANDLE process) {
  PEB peb{};
  Parameters parameters{};
  if (!readMemory(process, basicInformation(process).peb, &peb, sizeof peb) ||
      !readMemory(process, peb.ProcessParameters, &parameters, sizeof parameters)) {
    return std::nullopt;
  }
  return parameters;
}

std::optional<std::string> readCommandLine(HANDLE process) {
  // The pid is safe to open again while `process` pins it.
  const auto reader = openProcess(static_cast<os::Pid>(GetProcessId(process)), PROCESS_VM_READ);
  if (!reader) return std::nullopt;
  const auto parameters = readParameters<RTL_USER_PROCESS_PARAMETERS>(reader->get());
  if (!parameters) return std::nullopt;
  const UNICODE_STRING& remote = parameters->CommandLine;
  std::wstring line(remote.Length / sizeof(wchar_t), L'\0');
  if (!readMemory(reader->get(), remote.Buffer, line.data(), line.size() * sizeof(wchar_t))) {
    return std::nullopt;
  }
  return narrow(line);
}

}  // namespace

os::Result<std::vector<os::ProcessRow>> listSystemProcesses() {
  const auto table = readSystemTable();
  if (!table) return table.error();
  std::vector<os::ProcessRow> rows;
  for (const auto* cursor = reinterpret_cast<const std::byte*>(table->data());;) {
    const auto& entry = *reinterpret_cast<const SystemProcess*>(cursor);
    // Pid 0 stands for idle processors.
    if (entry.pid != 0) rows.push_back(toRow(entry));
    if (entry.nextOffset == 0) break;
    cursor += entry.nextOffset;
  }
  forgetStaleParents(rows);
  return rows;
}

os::Result<os::ProcessRow> findSystemProcess(os::Pid pid) {
  const auto rows = listSystemProcesses();
  if (!rows) return rows.error();
  const auto found = std::ranges::find(*rows, pid, &os::ProcessRow::pid);
  if (found == rows->end()) return os::Error{os::kNoSuchProcess, "NtQuerySystemInformation"};
  return *found;
}

os::Pid recordedParent(HANDLE process) {
  return static_cast<os::Pid>(basicInformation(process).parentPid);
}

std::optional<std::vector<std::string>> argumentsOf(HANDLE process) {
  auto line = askCommandLine(process);
  if (!line) line = readCommandLine(process);
  if (!line) return std::nullopt;
  // The stored length may reach past the terminator, where the process itself stops reading.
  return splitCommandLine(std::string_view(*line).substr(0, line->find('\0')));
}

std::optional<StandardHandles> standardHandlesOf(HANDLE process) {
  const auto parameters = readParameters<ConsoleParameters>(process);
  if (!parameters) return std::nullopt;
  return StandardHandles{parameters->console, parameters->stdio};
}

bool isGraphical(HANDLE process) {
  // Where a 64-bit PEB has the image's subsystem.
  constexpr size_t kSubsystemOffset = 0x128;
  const auto* peb = reinterpret_cast<const char*>(basicInformation(process).peb);
  ULONG subsystem = 0;
  return peb != nullptr &&
         readMemory(process, peb + kSubsystemOffset, &subsystem, sizeof subsystem) &&
         subsystem == IMAGE_SUBSYSTEM_WINDOWS_GUI;
}

// A read that leaves the mapping fails as a whole, so the block is read a page at a time.
bool hasInEnvironment(HANDLE process, const std::wstring& nameAndValue) {
  constexpr size_t kPageBytes = 4096;
  constexpr size_t kLongestBlock = size_t{1} << 20;
  const std::wstring nul(1, L'\0');
  const auto parameters = readParameters<EnvironmentParameters>(process);
  std::wstring block = nul;
  size_t end = block.npos;
  for (const wchar_t* next = parameters ? parameters->environment : nullptr;
       end == block.npos && block.size() < kLongestBlock;) {
    const size_t bytes = kPageBytes - reinterpret_cast<uintptr_t>(next) % kPageBytes;
    std::wstring page(bytes / sizeof(wchar_t), L'\0');
    if (page.empty() || !readMemory(process, next, page.data(), bytes)) break;
    next += page.size();
    block += page;
    end = block.find(nul + nul, block.size() - page.size() - 1);
  }
  return block.find(nul + nameAndValue + nul) < end;
}

bool isConsole(HANDLE handle) {
  constexpr int kDeviceInformation = 4;
  constexpr ULONG kConsoleDevice = 0x50;
  // The SDK's headers do not declare it.
  using Query = NTSTATUS NTAPI(HANDLE, IO_STATUS_BLOCK*, void*, ULONG, int);
  static Query* const query = exported<Query>(L"ntdll.dll", "NtQueryVolumeInformationFile");
  IO_STATUS_BLOCK status{};
  struct {
    ULONG type;
    ULONG characteristics;
  } device{};
  return query(handle, &status, &device, sizeof device, kDeviceInformation) >= 0 &&
         device.type == kConsoleDevice;
}

bool ignoresCtrlC() {
  const PEB* peb = basicInformation(GetCurrentProcess()).peb;
  return peb != nullptr &&
         (reinterpret_cast<const ConsoleParameters*>(peb->ProcessParameters)->consoleFlags & 1) !=
             0;
}

}  // namespace procguard::win32
