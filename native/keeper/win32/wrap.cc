// The wrapper holds the only handle to the command's job, so however it ends, the tree does.
#include <set>

#include "keeper/win32/commands.h"
#include "win32/job_tree.h"
#include "win32/launch.h"
#include "win32/process_queries.h"
#include "win32/signals.h"
#include "win32/text.h"

namespace procguard::keeper {
namespace {

struct Request {
  os::ProcessRef host;
  os::TreePolicy policy;
  os::Command command;
};

std::optional<os::Leftovers> parseLeftovers(const std::string& word) {
  if (word == "stop") return os::Leftovers::Stop;
  if (word == "keep") return os::Leftovers::Keep;
  if (word == "release") return os::Leftovers::Release;
  return std::nullopt;
}

std::optional<Request> parse(Arguments arguments) {
  if (arguments.size() < 7) return std::nullopt;
  const auto pid = parseNumber<os::Pid>(arguments[0]);
  const auto startTime = parseNumber<uint64_t>(arguments[1]);
  const auto grace = parseNumber<uint32_t>(arguments[3]);
  const auto leftovers = parseLeftovers(arguments[4]);
  if (!pid || !startTime || !grace || !leftovers) return std::nullopt;
  return Request{{*pid, {*startTime}},
                 {os::Milliseconds(*grace), *leftovers},
                 {.file = arguments[5], .argv = {arguments.begin() + 6, arguments.end()}}};
}

// In the directory and PATH that the spawner gave us. Empty if there is none.
std::string locate(const std::string& file) {
  std::wstring path(win32::kLongestText, L'\0');
  path.resize(GetEnvironmentVariableW(L"PATH", path.data(), win32::kLongestText));
  std::erase(path, L'"');
  const std::wstring name = win32::widen(file);
  if (NeedCurrentDirectoryForExePathW(name.c_str())) path.insert(0, L".;");
  std::wstring found(win32::kLongestText, L'\0');
  for (const wchar_t* extension : {L".exe", L".com"}) {
    const DWORD size = SearchPathW(path.c_str(), name.c_str(), extension, win32::kLongestText,
                                   found.data(), nullptr);
    if (size > 0 && size < win32::kLongestText) return win32::narrow({found.data(), size});
  }
  return {};
}

std::string ownPath() {
  return win32::narrow(win32::imagePath(GetCurrentProcess()));
}

// The command is on our console and gets the same events. We only wait for what it makes of them.
BOOL WINAPI outlastCommand(DWORD event) {
  // After the events that close the console, Windows ends a process once its handler returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

// So that the spawner sees the end of a stream when the command closes it, and can remove the
// directory afterwards.
void letGoOfInheritance(const std::vector<HANDLE>& stdio) {
  for (const HANDLE handle : std::set(stdio.begin(), stdio.end())) win32::Handle{handle};
  for (const DWORD standard : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    SetStdHandle(standard, nullptr);
  }
  SetCurrentDirectoryW(L"\\");
}

class EndSignal final : public os::TreeSink {
 public:
  void update(os::TreeUpdate update) override {
    // Off the console we are no stranger on it, and the leftovers can be sent an event.
    if (update.exit) FreeConsole();
    if (update.end) SetEvent(ended_.get());
  }
  bool output(int, std::string) override { return true; }
  void inputDrained(bool) override {}

  HANDLE get() const { return ended_.get(); }

 private:
  win32::Handle ended_{CreateEventW(nullptr, TRUE, FALSE, nullptr)};
};

// We must exit to report the command's status, so the host takes over the job. It never learns of
// the handle, which the kernel closes when it ends.
bool handToHost(const win32::SharedHandle& job, const os::ProcessRef& host) {
  if (const auto live = win32::liveMembers({job}); live && live->empty()) return true;
  const auto target = win32::openProcess(host, PROCESS_DUP_HANDLE);
  HANDLE remote = nullptr;
  return target && DuplicateHandle(GetCurrentProcess(), job->get(), target->get(), &remote,
                                   JOB_OBJECT_QUERY, FALSE, 0);
}

int supervise(const Request& request, const win32::SharedHandle& job,
              const win32::SharedHandle& leader) {
  const auto ended = std::make_shared<EndSignal>();
  const auto tree = win32::JobTree::start({.jobs = {job},
                                           .leader = leader,
                                           .policy = request.policy,
                                           .interruption = {ownPath()},
                                           .sink = ended});
  const auto hostWatch = os::onExit(request.host, [tree] { tree->kill(); });
  WaitForSingleObject(leader->get(), INFINITE);
  const bool keeps = request.policy.leftovers == os::Leftovers::Keep;
  if (!keeps || !handToHost(job, request.host)) {
    if (keeps) tree->stop(win32::kSigTerm, request.policy.gracePeriod);
    WaitForSingleObject(ended->get(), INFINITE);
  }
  DWORD code = kKeeperFailed;
  GetExitCodeProcess(leader->get(), &code);
  return static_cast<int>(code);
}

bool isGone(const os::ProcessRef& host) {
  const auto process = win32::openProcess(host);
  return process ? win32::isSignaled(process->get()) : process.error().code == os::kNoSuchProcess;
}

}  // namespace

int wrap(Arguments arguments) {
  auto request = parse(arguments);
  if (!request) return fail(kKeeperFailed, "these arguments did not come from wrap()");
  if (isGone(request->host)) return fail(kKeeperFailed, "the process that called wrap() has ended");
  const std::string name = std::exchange(request->command.file, locate(request->command.file));
  if (request->command.file.empty()) return fail(kNotFound, name + ": command not found");
  const auto job = win32::createJob();
  if (!job || !os::startEventThread()) return fail(kKeeperFailed, "out of system resources");

  SetConsoleCtrlHandler(outlastCommand, TRUE);
  const std::vector<HANDLE> stdio = win32::inheritedStdio();
  const auto child = win32::launch(
      request->command,
      {.job = (*job)->get(), .stdio = stdio, .flags = win32::consoleFlags(true, stdio)});
  if (!child) {
    return fail(kCannotRun,
                name + ": cannot be run (libuv error " + std::to_string(child.error().code) + ")");
  }
  letGoOfInheritance(stdio);
  return supervise(*request, *job, child->process);
}

}  // namespace procguard::keeper
