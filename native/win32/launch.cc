#include "win32/launch.h"

#include <algorithm>
#include <cstring>

#include "win32/console.h"
#include "win32/errors.h"
#include "win32/paths.h"
#include "win32/signals.h"
#include "win32/text.h"

namespace procguard::win32 {
namespace {

constexpr DWORD kStandardHandles[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
constexpr size_t kMostDescriptors = 255;

// The C runtime passes descriptors in STARTUPINFO's reserved block: a count, a byte of flags for
// each, then the handles, unaligned.
size_t offsetOfHandle(size_t count, size_t index) {
  return sizeof(uint32_t) + count + index * sizeof(HANDLE);
}

BYTE runtimeFlags(HANDLE handle) {
  constexpr BYTE kOpen = 0x01;
  constexpr BYTE kPipe = 0x08;
  constexpr BYTE kDevice = 0x40;
  const DWORD type = GetFileType(handle);
  if (type == FILE_TYPE_DISK) return kOpen;
  return type == FILE_TYPE_PIPE ? kOpen | kPipe : kOpen | kDevice;
}

std::vector<BYTE> descriptorBlock(const std::vector<Handle>& stdio) {
  const auto count = static_cast<uint32_t>(stdio.size());
  std::vector<BYTE> block(offsetOfHandle(count, count));
  std::memcpy(block.data(), &count, sizeof count);
  for (size_t i = 0; i < count; ++i) {
    const HANDLE handle = stdio[i] ? stdio[i].get() : INVALID_HANDLE_VALUE;
    block[sizeof count + i] = stdio[i] ? runtimeFlags(handle) : 0;
    std::memcpy(&block[offsetOfHandle(count, i)], &handle, sizeof handle);
  }
  return block;
}

std::wstring joined(const std::vector<std::string>& parts, char separator) {
  std::string text;
  for (const std::string& part : parts) text.append(part).push_back(separator);
  return widen(text);
}

// Given a batch file, CreateProcess would run cmd.exe over arguments that are not quoted for it.
bool isBatchFile(std::wstring_view path) {
  path = path.substr(0, path.find_last_not_of(L". ") + 1);
  const std::wstring_view extension = path.substr(std::max<size_t>(path.size(), 4) - 4);
  return equalsIgnoringCase(extension, L".cmd") || equalsIgnoringCase(extension, L".bat");
}

// In full, since the host may change its own while CreateProcess is under way.
os::Result<std::wstring> workingDirectory(const std::string& cwd) {
  std::wstring path(kLongestText, L'\0');
  path.resize(GetFullPathNameW(cwd.empty() ? L"." : widen(cwd).c_str(),
                               static_cast<DWORD>(path.size()), path.data(), nullptr));
  if (path.empty()) return lastError(os::kCwdStep);
  const DWORD attributes = GetFileAttributesW(path.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return lastError(os::kCwdStep);
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return os::Error{kNoEntry, os::kCwdStep};
  if (path.size() < MAX_PATH) return path;
  // No process can start in a longer path, but it may have a short name.
  wchar_t shortened[MAX_PATH];
  const DWORD size = GetShortPathNameW(path.c_str(), shortened, MAX_PATH);
  if (size == 0 || size >= MAX_PATH) return os::Error{kNameTooLong, os::kCwdStep};
  return std::wstring(shortened, size);
}

// Owns everything that a STARTUPINFOEXW points at. The inheritable copies live only as long as it
// does, because another thread's CreateProcess may pick them up.
class Startup {
 public:
  Startup() = default;
  Startup(const Startup&) = delete;
  Startup& operator=(const Startup&) = delete;
  ~Startup() {
    if (info_.lpAttributeList != nullptr) DeleteProcThreadAttributeList(info_.lpAttributeList);
  }

  os::Status prepare(const LaunchOptions& options, bool joinsJob) {
    job_ = joinsJob ? options.job : nullptr;
    for (const HANDLE handle : options.stdio) {
      stdio_.push_back(handle == nullptr ? Handle() : duplicate(handle, true));
      if (handle == nullptr) continue;
      if (!stdio_.back()) return lastError("DuplicateHandle");
      inherited_.push_back(stdio_.back().get());
    }
    stdio_.resize(std::max(stdio_.size(), std::size(kStandardHandles)));
    descriptors_ = descriptorBlock(stdio_);
    STARTUPINFOW& basic = info_.StartupInfo;
    basic.cb = sizeof info_;
    basic.dwFlags = STARTF_USESTDHANDLES;
    basic.hStdInput = stdio_[0].get();
    basic.hStdOutput = stdio_[1].get();
    basic.hStdError = stdio_[2].get();
    basic.cbReserved2 = static_cast<WORD>(descriptors_.size());
    basic.lpReserved2 = descriptors_.data();
    if (!setAttributes(options.pseudoConsole)) return lastError("UpdateProcThreadAttribute");
    return os::Done{};
  }

  bool inheritsHandles() const { return !inherited_.empty(); }
  STARTUPINFOW* get() { return &info_.StartupInfo; }

 private:
  bool setAttributes(void* pseudoConsole) {
    // Headers hide these PROC_THREAD_ATTRIBUTE_ values unless built for a recent Windows 10.
    constexpr DWORD_PTR kJobList = 0x2000D;
    constexpr DWORD_PTR kPseudoConsole = 0x20016;
    constexpr DWORD kMostAttributes = 3;
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, kMostAttributes, 0, &bytes);
    attributes_.resize(bytes);
    auto* list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes_.data());
    if (!InitializeProcThreadAttributeList(list, kMostAttributes, 0, &bytes)) return false;
    info_.lpAttributeList = list;
    const auto set = [&](DWORD_PTR attribute, void* value, size_t handles) {
      return handles == 0 || UpdateProcThreadAttribute(list, 0, attribute, value,
                                                       handles * sizeof(HANDLE), nullptr, nullptr);
    };
    return set(kJobList, &job_, job_ != nullptr ? 1 : 0) &&
           set(kPseudoConsole, pseudoConsole, pseudoConsole != nullptr ? 1 : 0) &&
           set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited_.data(), inherited_.size());
  }

  STARTUPINFOEXW info_{};
  HANDLE job_ = nullptr;
  std::vector<Handle> stdio_;
  std::vector<HANDLE> inherited_;
  std::vector<BYTE> descriptors_;
  std::vector<BYTE> attributes_;
};

}  // namespace

os::Result<Launched> launch(const os::Command& command, const LaunchOptions& options) {
  constexpr const char* kCall = "CreateProcessW";
  if (command.uid || command.gid || options.stdio.size() > kMostDescriptors) {
    return os::Error{os::kNotSupported, kCall};
  }
  const std::wstring file = withoutLengthLimit(widen(command.file));
  if (command.argv.empty() || isBatchFile(file)) return os::Error{kInvalid, kCall};
  std::wstring line = joined(command.argv, ' ');
  if (line.size() > kLongestText) return os::Error{kNameTooLong, kCall};
  line.pop_back();
  std::wstring environment = joined(command.env, '\0');
  const auto cwd = workingDirectory(command.cwd);
  if (!cwd) return cwd.error();

  // Joining after a suspended start leaves the child behind if the host dies in between. But a
  // packaged program must join its package's job first, which cannot then be nested in ours.
  const bool joinsLater = isPackaged(file);
  const HearingCtrlC inheritedByTheChild(options.pseudoConsole != nullptr);
  Startup startup;
  if (const auto prepared = startup.prepare(options, !joinsLater); !prepared)
    return prepared.error();
  if (options.control != nullptr) options.control->noteInherited();
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(file.c_str(), line.data(), nullptr, nullptr, startup.inheritsHandles(),
                      options.flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT |
                          EXTENDED_STARTUPINFO_PRESENT,
                      environment.empty() ? nullptr : environment.data(), cwd->c_str(),
                      startup.get(), &child)) {
    return lastError(kCall);
  }
  const Launched launched{share(Handle(child.hProcess)), share(Handle(child.hThread))};
  if (joinsLater && !AssignProcessToJobObject(options.job, child.hProcess)) {
    const os::Error refusal = lastError("AssignProcessToJobObject");
    TerminateProcess(child.hProcess, kTerminatedCode);
    return refusal;
  }
  return launched;
}

std::vector<HANDLE> inheritedStdio() {
  STARTUPINFOW info{};
  GetStartupInfoW(&info);
  uint32_t count = 0;
  if (info.cbReserved2 >= sizeof count) std::memcpy(&count, info.lpReserved2, sizeof count);
  if (offsetOfHandle(count, count) > info.cbReserved2) count = 0;

  std::vector<HANDLE> stdio;
  for (const DWORD standard : kStandardHandles) stdio.push_back(GetStdHandle(standard));
  for (size_t i = stdio.size(); i < count; ++i) {
    std::memcpy(&stdio.emplace_back(), info.lpReserved2 + offsetOfHandle(count, i), sizeof(HANDLE));
  }
  // A parent may name handles that it did not let us inherit.
  const auto isClosed = [](HANDLE handle) { return GetFileType(handle) == FILE_TYPE_UNKNOWN; };
  std::ranges::replace_if(stdio, isClosed, nullptr);
  return stdio;
}

}  // namespace procguard::win32
