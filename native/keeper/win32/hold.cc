// A steward holds the only handle to its job, so however it ends, the tree does.
#include "keeper/steward/run.h"
#include "keeper/win32/commands.h"
#include "win32/handle.h"

namespace procguard::keeper {
namespace {

class WindowsSurroundings final : public steward::Surroundings {
 public:
  bool read(std::span<char> room) override {
    for (DWORD count = 0; !room.empty(); room = room.subspan(count)) {
      if (!ReadFile(input_.get(), room.data(), static_cast<DWORD>(room.size()), &count, nullptr))
        return false;
    }
    return true;
  }

  void say(std::string_view line) override {
    DWORD written = 0;
    WriteFile(output_.get(), line.data(), static_cast<DWORD>(line.size()), &written, nullptr);
  }

  void leave() override {
    SetStdHandle(STD_INPUT_HANDLE, nullptr);
    SetStdHandle(STD_OUTPUT_HANDLE, nullptr);
    input_ = {};
    output_ = {};
    SetCurrentDirectoryW(L"\\");
  }

  // With no console, it can only be terminated.
  void onOrderToEnd(std::function<void()>) override {}

 private:
  win32::Handle input_{GetStdHandle(STD_INPUT_HANDLE)};
  win32::Handle output_{GetStdHandle(STD_OUTPUT_HANDLE)};
};

}  // namespace

int hold() {
  WindowsSurroundings surroundings;
  return steward::run(surroundings);
}

}  // namespace procguard::keeper
