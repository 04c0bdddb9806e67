// Starts trees, and delivers their events.
#include "bind/parts.h"
#include "bind/tree_owner.h"
#include "bind/tree_values.h"
#include "bind/values.h"
#include "os/process_table.h"
#include "os/reaper.h"
#include "policy/fate.h"

namespace procguard::bind {
namespace {

using Info = const Napi::CallbackInfo&;

Napi::Value describeStart(Napi::Env env, TreeOwner& owner, TreeId id, const StartOutcome& outcome) {
  if (outcome.started) owner.lend(outcome.started->pipes);
  // This only lets go of a tree that never started.
  if (!outcome.started) owner.takeEvent(env, id);
  Napi::Object result = toJs(env, TreeEvent(outcome));
  result["id"] = static_cast<double>(id);
  return result;
}

Napi::Value startTree(TreeOwner& owner, Info info) {
  const auto given = info[0].As<Napi::Object>();
  const std::string mode = info[1].As<Napi::String>();
  StartOrder order = toStartOrder(given);
  const bool readsAhead = given.Get("readsAhead").As<Napi::Boolean>();
  const auto channel = std::make_shared<TreeChannel>(order.request.policy, true, readsAhead);
  const auto start = std::make_shared<TreeStart>(std::move(order), channel);
  const TreeId id = owner.add(channel, given.Get("label").As<Napi::String>());
  if (mode != "blocking") owner.stream(id);

  if (mode == "background") {
    start->runInBackground([channel](const auto& outcome) { channel->started(outcome, true); });
    channel->expect(start);
    Napi::Object result = Napi::Object::New(info.Env());
    result["id"] = static_cast<double>(id);
    return result;
  }
  const StartOutcome outcome = start->runHere();
  channel->started(outcome, false);
  return describeStart(info.Env(), owner, id, outcome);
}

Napi::Value adoptTree(TreeOwner& owner, Info info) {
  const auto given = info[0].As<Napi::Object>();
  const os::ProcessRef leader = toProcessRef(given);
  const os::TreePolicy policy = toTreePolicy(given);
  const std::string keeperPath = given.Get("keeperPath").As<Napi::String>();
  os::armReaper(given.Get("hasLibuv").As<Napi::Boolean>());
  const auto channel = std::make_shared<TreeChannel>(policy, false);
  const TreeId id = owner.add(channel, given.Get("label").As<Napi::String>());
  owner.stream(id);
  const StartOutcome outcome{os::adoptTree(leader, policy, keeperPath, channel)};
  channel->started(outcome, false);
  return describeStart(info.Env(), owner, id, outcome);
}

// In the form that the wrapper takes on its command line.
Napi::Value describeHost(Info info) {
  const auto host = os::readProcess(info[0].As<Napi::Number>(), os::Detail::Marker);
  if (!host) return toJs(info.Env(), host.error());
  Napi::Array words = Napi::Array::New(info.Env());
  words[0U] = std::to_string(host->pid);
  words[1U] = std::to_string(host->start.startTime);
  words[2U] = std::to_string(host->start.uniqueId);
  return words;
}

}  // namespace

void installTrees(Napi::Env env, Napi::Object exports) {
  const auto owner = std::make_shared<TreeOwner>(env);
  env.AddCleanupHook([owner, raw = static_cast<napi_env>(env)] { owner->close(raw); });
  const auto add = [&](const char* name, auto function) {
    exports[name] = Napi::Function::New(env, function, name);
  };
  add("listenToTrees", [owner](Info info) { owner->listen(info[0].As<Napi::Function>()); });
  add("startTree", [owner](Info info) { return startTree(*owner, info); });
  add("adoptTree", [owner](Info info) { return adoptTree(*owner, info); });
  add("claimPipes", [owner](Info) { owner->lend({}); });
  add("awaitTreeEvent", [owner](Info info) {
    const auto wait = info[1].IsNumber() ? toMilliseconds(info[1]) : os::Milliseconds::max();
    return owner->takeEvent(info.Env(), idOf(info), wait);
  });
  add("streamTreeEvents", [owner](Info info) { owner->stream(idOf(info)); });
  add("observeOtherThreads", [owner](Info info) { return owner->observeOtherThreads(info.Env()); });
  add("rearmReaper", [](Info info) { os::rearmReaper(info[0].As<Napi::Number>()); });
  add("endUnkeptTrees", [](Info) { os::endUnkeptTrees(); });
  add("isLauncher", [](Info info) {
    return Napi::Boolean::New(info.Env(), policy::isLauncher(toWords(info[0])));
  });
  add("describeHost", describeHost);
}

}  // namespace procguard::bind
