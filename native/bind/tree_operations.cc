// What can be asked of a tree, by its id.
#include "bind/parts.h"
#include "bind/tree_owner.h"
#include "bind/tree_relays.h"
#include "bind/tree_values.h"
#include "bind/values.h"

namespace procguard::bind {
namespace {

using Info = const Napi::CallbackInfo&;

void act(Info info, TreeChannel::Action action) {
  if (const auto channel = findTree(idOf(info))) channel->whenStarted(std::move(action));
}

std::shared_ptr<os::Tree> startedTree(Info info) {
  const auto channel = findTree(idOf(info));
  const auto started = channel ? channel->current() : std::nullopt;
  return started ? started->tree : nullptr;
}

std::shared_ptr<os::Tree> liveTree(Info info) {
  const auto channel = findTree(idOf(info));
  return channel && !channel->hasEnded() ? startedTree(info) : nullptr;
}

void stopTree(Info info) {
  const auto channel = findTree(idOf(info));
  if (!channel) return;
  const os::StopRequest request = toStopRequest(info[1], channel->politeStop);
  channel->end([request](os::Tree& tree) { tree.stop(request); });
}

void killTree(Info info) {
  if (const auto channel = findTree(idOf(info))) channel->end(&os::Tree::kill);
}

Napi::Value signalTree(Info info) {
  const int signal = info[1].As<Napi::Number>();
  const bool leaderOnly = info[2].As<Napi::Boolean>();
  const auto tree = startedTree(info);
  const bool sent = tree && (leaderOnly ? tree->signalLeader(signal) : tree->signalMembers(signal));
  return Napi::Boolean::New(info.Env(), sent);
}

Napi::Value listTree(Info info) {
  const auto tree = startedTree(info);
  const auto rows = tree ? tree->members() : std::vector<os::ProcessRow>();
  return rows ? toJs(info.Env(), *rows) : toJs(info.Env(), rows.error());
}

Napi::Value readTreeUsage(Info info) {
  const auto tree = liveTree(info);
  if (!tree) return info.Env().Undefined();
  const auto usage = tree->usage();
  return usage ? toJs(info.Env(), *usage) : toJs(info.Env(), usage.error());
}

void attendTree(Info info) {
  if (const auto tree = liveTree(info)) tree->attend(info[1].As<Napi::Boolean>());
}

void writeTreeInput(Info info) {
  const auto view = info[1].As<Napi::Uint8Array>();
  const auto bytes =
      std::make_shared<std::string>(reinterpret_cast<const char*>(view.Data()), view.ByteLength());
  act(info, [bytes](os::Tree& tree) { tree.streams().writeInput(std::move(*bytes)); });
}

void noteClosedOutput(Info info) {
  if (const auto tree = liveTree(info)) tree->noteClosed(info[1].As<Napi::Number>());
}

void muteTree(Info info) {
  if (const auto channel = findTree(idOf(info))) channel->mute();
}

void pauseTreeOutput(Info info) {
  if (const auto channel = findTree(idOf(info))) channel->holdBack(info[1].As<Napi::Boolean>());
}

Napi::Value resizeTree(Info info) {
  const auto tree = liveTree(info);
  const os::Status resized = tree ? tree->streams().resize(toTerminalSize(info[1])) : os::Done{};
  return resized ? info.Env().Undefined() : toJs(info.Env(), resized.error());
}

Napi::Value treeTerminalModes(Info info) {
  const auto tree = liveTree(info);
  const auto modes = tree ? tree->streams().terminalModes() : std::nullopt;
  if (!modes) return info.Env().Undefined();
  Napi::Object object = Napi::Object::New(info.Env());
  object.Set("echoes", modes->echoes);
  object.Set("readsByLines", modes->readsByLines);
  return object;
}

Napi::Value treeForeground(Info info) {
  const auto tree = liveTree(info);
  const auto group = tree ? tree->streams().foreground() : std::nullopt;
  return group ? Napi::Number::New(info.Env(), *group) : info.Env().Undefined();
}

Napi::Value treeInputWaiter(Info info) {
  const auto tree = liveTree(info);
  const auto rows = tree ? tree->members() : os::Error{os::kNoSuchProcess};
  const auto waiter = rows ? tree->streams().findWaiter(*rows) : std::nullopt;
  if (!waiter) return info.Env().Undefined();
  Napi::Object object = Napi::Object::New(info.Env());
  object["pid"] = waiter->pid;
  object["name"] = waiter->name;
  object["isBlocked"] = waiter->isBlocked;
  object["readsKeys"] = waiter->readsKeys;
  object["isSecret"] = waiter->isSecret;
  return object;
}

void answerTerminal(Info info) {
  act(info, [replies = toWords(info[1])](os::Tree& tree) {
    for (const std::string& reply : replies) tree.streams().answer(reply);
  });
}

void setTreeTimeout(Info info) {
  const auto timeout = toMilliseconds(info[1]);
  act(info, [timeout](os::Tree& tree) { tree.setTimeout(timeout); });
}

}  // namespace

void installTreeOperations(Napi::Env env, Napi::Object exports) {
  const auto add = [&](const char* name, auto function) {
    exports[name] = Napi::Function::New(env, function, name);
  };
  add("stopTree", stopTree);
  add("killTree", killTree);
  add("releaseTree", [](Info info) { act(info, &os::Tree::release); });
  add("relayTreeOutput", relayTreeOutput);
  add("catchUpRelay", catchUpRelay);
  add("signalTree", signalTree);
  add("listTree", listTree);
  add("readTreeUsage", readTreeUsage);
  add("attendTree", attendTree);
  add("writeTreeInput", writeTreeInput);
  add("endTreeInput",
      [](Info info) { act(info, [](os::Tree& tree) { tree.streams().endInput(); }); });
  add("noteClosedOutput", noteClosedOutput);
  add("muteTree", muteTree);
  add("pauseTreeOutput", pauseTreeOutput);
  add("resizeTree", resizeTree);
  add("treeTerminalModes", treeTerminalModes);
  add("treeForeground", treeForeground);
  add("treeInputWaiter", treeInputWaiter);
  add("answerTerminal", answerTerminal);
  add("setTreeTimeout", setTreeTimeout);
}

}  // namespace procguard::bind
