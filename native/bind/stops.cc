// lib/binding/stops.ts describes these functions.
#include "bind/parts.h"
#include "bind/tree_values.h"
#include "bind/values.h"
#include "os/visible_stop.h"

namespace procguard::bind {
namespace {

os::Targets toTargets(Napi::Object given) {
  os::Targets targets{.withDescendants = given.Get("withDescendants").As<Napi::Boolean>()};
  const auto seeds = given.Get("seeds").As<Napi::Array>();
  for (uint32_t index = 0; index < seeds.Length(); ++index) {
    const auto seed = seeds.Get(index).As<Napi::Object>();
    targets.seeds.push_back({toProcessRef(seed), seed.Get("name").As<Napi::String>()});
  }
  const auto excluded = given.Get("excluded").As<Napi::Array>();
  for (uint32_t index = 0; index < excluded.Length(); ++index) {
    targets.excluded.push_back(toProcessRef(excluded.Get(index)));
  }
  return targets;
}

Napi::Value toStep(Napi::Env env, const os::VisibleStop::Step& step) {
  auto result = Napi::Object::New(env);
  if (step.report) {
    result["report"] = toJs(env, *step.report);
  } else {
    result["pause"] = static_cast<double>(step.pause.count());
    result["awaited"] = toJs(env, step.awaited);
  }
  return result;
}

Napi::Value createStop(const Napi::CallbackInfo& info) {
  const std::shared_ptr<os::VisibleStop> stop =
      os::VisibleStop::create(toTargets(info[0].As<Napi::Object>()), toStopRequest(info[1]));
  return Napi::Function::New(info.Env(), [stop](const Napi::CallbackInfo& call) {
    return toStep(call.Env(), stop->advance());
  });
}

Napi::Value signalVisibleTree(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const os::Broadcast sent =
      os::signalVisibleTree(toProcessRef(info[0]), info[1].As<Napi::Number>());
  auto result = Napi::Object::New(env);
  if (sent.failure) result["failure"] = toJs(env, *sent.failure);
  if (!sent.doubt.empty()) result["doubt"] = sent.doubt;
  if (sent.unreadable) result["unreadable"] = toJs(env, *sent.unreadable);
  return result;
}

}  // namespace

void installStops(Napi::Env env, Napi::Object exports) {
  exports["createStop"] = Napi::Function::New<createStop>(env);
  exports["signalVisibleTree"] = Napi::Function::New<signalVisibleTree>(env);
}

}  // namespace procguard::bind
