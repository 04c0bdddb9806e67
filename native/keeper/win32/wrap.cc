// The wrapper holds the only handle to the command's job, so however it ends, the tree does.
#include <atomic>
#include <set>

#include "common/wrap_report.h"
#include "keeper/win32/commands.h"
#include "win32/job_tree.h"
#include "win32/launch.h"
#include "win32/process_internals.h"
#include "win32/process_queries.h"
#include "win32/text.h"

namespace procguard::keeper {
namespace {

// Empty if all of it can be honoured here.
std::string refusalOf(const WrapArguments& request) {
  const RunManners& run = request.run;
  if (!request.host || request.command.size() < 2 || run.parent || run.ownSession ||
      run.stopOnTerm || request.policy.deadlines.total.count() > 0) {
    return "these arguments did not come from wrap()";
  }
  const os::TreePolicy& policy = request.policy;
  // See handToHost: nobody is left to look after them.
  const bool isAskedToSpare = policy.spare.daemons || !policy.spare.programs.empty();
  if (os::keepsSome(policy.leftovers) && (policy.caps.any() || isAskedToSpare)) {
    return "leftovers that are kept can be neither capped nor spared on Windows";
  }
  return win32::checkEnforceable(policy.caps) ? "" : "CPU time cannot be capped here";
}

// In the directory and PATH that the spawner gave us. Empty if there is none.
std::string locate(const std::string& file) {
  std::wstring path(win32::kLongestText, L'\0');
  path.resize(GetEnvironmentVariableW(L"PATH", path.data(), win32::kLongestText));
  std::erase(path, L'"');
  const std::wstring name = win32::widen(file);
  if (NeedCurrentDirectoryForExePathW(name.c_str())) path.insert(0, L".;");
  std::wstring found(win32::kLongestText, L'\0');
  // SearchPath would add no extension to "python3.12". A file that has none is never a program.
  std::vector spellings{name + L".exe", name + L".com"};
  if (const size_t last = name.find_last_of(L".\\/"); last != name.npos && name[last] == L'.') {
    spellings.push_back(name);
  }
  for (const std::wstring& spelling : spellings) {
    const DWORD size = SearchPathW(path.c_str(), spelling.c_str(), nullptr, win32::kLongestText,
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
void letGoOfInheritance(const std::vector<HANDLE>& stdio, bool keepsStderr) {
  win32::Handle kept = keepsStderr && stdio[2] ? win32::duplicate(stdio[2]) : win32::Handle();
  for (const HANDLE handle : std::set(stdio.begin(), stdio.end())) {
    // FreeConsole closes the values that the console was attached with, whatever they are by then.
    if (!win32::isConsole(handle)) win32::Handle{handle};
  }
  SetStdHandle(STD_INPUT_HANDLE, nullptr);
  SetStdHandle(STD_OUTPUT_HANDLE, nullptr);
  SetStdHandle(STD_ERROR_HANDLE, kept.release());
  SetCurrentDirectoryW(L"\\");
}

class EndSignal final : public os::TreeSink {
 public:
  explicit EndSignal(WrapArguments request) : request_(std::move(request)) {}

  void update(os::TreeUpdate update) override {
    if (update.exit) exitedByItself_ = !update.leaderWasStopped;
    if (const auto& report = update.end ? update.end : update.settled) {
      for (const auto& line : describeEnd(*report, request_, exitedByItself_)) say(line);
      wasCut_ = report->cut.has_value();
      hasKept_ = !update.end;
      SetEvent(ended_.get());
    } else if (update.exit && !update.leaderWasStopped) {
      // Off the console we are no stranger on it, and the leftovers can be sent an event.
      FreeConsole();
    }
  }
  bool output(int, std::string) override { return true; }
  void inputDrained(bool) override {}

  HANDLE get() const { return ended_.get(); }
  bool wasCut() const { return wasCut_; }
  bool hasKept() const { return hasKept_; }

 private:
  const WrapArguments request_;
  bool exitedByItself_ = false;
  std::atomic<bool> wasCut_ = false;
  std::atomic<bool> hasKept_ = false;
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

int supervise(const WrapArguments& request, const win32::SharedHandle& job,
              const win32::Launched& child) {
  const win32::SharedHandle& leader = child.process;
  const auto ended = std::make_shared<EndSignal>(request);
  const auto tree = win32::JobTree::start({.jobs = {job},
                                           .leader = win32::pin(leader),
                                           .policy = request.policy,
                                           .interruption = {ownPath()},
                                           .sink = ended});
  child.resume();
  const auto hostWatch = os::onExit(*request.host, [tree] { tree->kill(); });
  WaitForSingleObject(leader->get(), INFINITE);
  const bool keeps = request.policy.leftovers == os::Leftovers::Keep;
  if (!keeps || !handToHost(job, *request.host)) {
    if (keeps) tree->stop(request.policy.stop);
    WaitForSingleObject(ended->get(), INFINITE);
  }
  // If that fails, they end with us.
  if (ended->hasKept()) handToHost(job, *request.host);
  DWORD code = kKeeperFailed;
  GetExitCodeProcess(leader->get(), &code);
  return code == 0 && ended->wasCut() ? kKeeperFailed : static_cast<int>(code);
}

bool isGone(const os::ProcessRef& host) {
  const auto process = win32::openProcess(host);
  return process ? win32::isSignaled(process->get()) : process.error().code == os::kNoSuchProcess;
}

}  // namespace

int wrap(Arguments arguments) {
  const auto parsed = parseWrapArguments(arguments);
  const auto* request = std::get_if<WrapArguments>(&parsed);
  const std::string refusal = request ? refusalOf(*request) : std::get<std::string>(parsed);
  if (!refusal.empty()) return fail(kKeeperFailed, refusal);
  if (isGone(*request->host))
    return fail(kKeeperFailed, "the process that called wrap() has ended");
  const std::string& name = request->command.front();
  const os::Command command{locate(name), {request->command.begin() + 1, request->command.end()}};
  if (command.file.empty()) return fail(kNotFound, name + ": command not found");
  const auto job = win32::createJob();
  if (!job || !os::startEventThread()) return fail(kKeeperFailed, "out of system resources");

  SetConsoleCtrlHandler(outlastCommand, TRUE);
  const std::vector<HANDLE> stdio = win32::inheritedStdio();
  const auto child = win32::launch(
      command, {.job = (*job)->get(), .stdio = stdio, .flags = win32::consoleFlags(true, stdio)});
  if (!child) {
    return fail(kCannotRun,
                name + ": cannot be run (libuv error " + std::to_string(child.error().code) + ")");
  }
  letGoOfInheritance(stdio, request->policy.caps.any());
  return supervise(*request, *job, *child);
}

}  // namespace procguard::keeper
