#include "win32/start_relay.h"

#include <algorithm>

#include "policy/fate.h"
#include "win32/errors.h"
#include "win32/launch.h"

namespace procguard::win32 {
namespace {

// Most backlogs fit, and the host then does not wait for the relay to load.
constexpr DWORD kRelayLinkBytes = 64 * 1024;

struct OneWay {
  Handle reader;
  Handle writer;
};

os::Result<OneWay> makeOneWay() {
  HANDLE ends[2]{};
  if (!CreatePipe(&ends[0], &ends[1], nullptr, kRelayLinkBytes)) return lastError("CreatePipe");
  return OneWay{Handle(ends[0]), Handle(ends[1])};
}

os::Status sendToRelay(HANDLE link, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto piece = static_cast<DWORD>(std::min<size_t>(bytes.size(), kRelayLinkBytes));
    if (!WriteFile(link, bytes.data(), piece, &count, nullptr)) return lastError("WriteFile");
  }
  return os::Done{};
}

class LinkedRelay final : public os::Relay {
 public:
  LinkedRelay(Handle questions, Handle answers)
      : questions_(std::move(questions)), answers_(std::move(answers)) {}

  std::optional<os::Status> catchUp() override {
    if (const Handle once = std::move(questions_)) static_cast<void>(sendToRelay(once.get(), "?"));
    os::RelayAnswer answer = 0;
    DWORD count = 0;
    if (!PeekNamedPipe(answers_.get(), &answer, sizeof answer, &count, nullptr, nullptr))
      return os::Status(lastError("relay"));
    if (count < sizeof answer) return std::nullopt;
    return answer == 0 ? os::Status(os::Done{}) : os::Status(os::Error{answer, "write"});
  }

 private:
  Handle questions_;
  Handle answers_;
};

}  // namespace

os::Result<std::shared_ptr<os::Relay>> startRelay(const std::string& keeperPath, HANDLE log,
                                                  const std::vector<HANDLE>& outputs,
                                                  const std::string& unlogged) {
  auto questions = makeOneWay();
  if (!questions) return questions.error();
  auto answers = makeOneWay();
  if (!answers) return answers.error();
  // A working directory could not be removed.
  const os::Command command{.file = keeperPath,
                            .argv = {policy::kKeeperName, std::string(os::kRelaysArgument)},
                            .cwd = "\\"};
  LaunchOptions options{.stdio = {questions->reader.get(), answers->writer.get(), log},
                        .flags = DETACHED_PROCESS};
  options.stdio.insert(options.stdio.end(), outputs.begin(), outputs.end());
  const auto launched = launch(command, options);
  if (!launched) return launched.error();
  launched->resume();
  questions->reader = {};
  const os::Status sent = sendToRelay(questions->writer.get(), os::withRelayLength(unlogged));
  if (!sent) return sent.error();
  return std::shared_ptr<os::Relay>(
      std::make_shared<LinkedRelay>(std::move(questions->writer), std::move(answers->reader)));
}

}  // namespace procguard::win32
