// lib/binding/stewards.ts describes these functions.
#include "bind/parts.h"
#include "bind/tree_values.h"
#include "bind/values.h"
#include "common/charter.h"
#include "common/frame.h"
#include "os/private_file.h"

namespace procguard::bind {
namespace {

// Null once it is closed.
using Line = std::unique_ptr<os::Link>;

Napi::Value writeCharter(const Napi::CallbackInfo& info) {
  const auto terms = info[1].As<Napi::Object>();
  const auto text = [&](const char* name) {
    return terms.Get(name).As<Napi::String>().Utf8Value();
  };
  const std::string bytes = encodeCharter({
      .request = toStartOrder(info[0].As<Napi::Object>()).request,
      .folder = text("folder"),
      .address = text("address"),
      .hostsKey = text("hostsKey"),
      .stewardsKey = text("stewardsKey"),
      .maxOutput = static_cast<uint64_t>(terms.Get("maxOutput").As<Napi::Number>().Int64Value()),
      .log = text("log"),
      .isDaemon = terms.Get("isDaemon").ToBoolean(),
      .leavesParent = terms.Get("leavesParent").ToBoolean(),
  });
  return Napi::Buffer<char>::Copy(info.Env(), bytes.data(), bytes.size());
}

Napi::Value isFileLocked(const Napi::CallbackInfo& info) {
  const auto locked = os::isLocked(info[0].As<Napi::String>());
  if (!locked) return toJs(info.Env(), locked.error());
  return Napi::Boolean::New(info.Env(), *locked);
}

Napi::Value openLine(const Napi::CallbackInfo& info) {
  auto link = os::connectTo(info[0].As<Napi::String>(), toMilliseconds(info[1]));
  if (!link) return info.Env().Undefined();
  return Napi::External<Line>::New(info.Env(), new Line(std::move(*link)),
                                   [](Napi::Env, Line* line) { delete line; });
}

Line& lineOf(const Napi::CallbackInfo& info) {
  return *info[0].As<Napi::External<Line>>().Data();
}

Napi::Value askOverLine(const Napi::CallbackInfo& info) {
  Line& line = lineOf(info);
  const auto frame = info[1].As<Napi::Buffer<char>>();
  const bool isSent = line && line->send({frame.Data(), frame.Length()});
  if (const auto reply = isSent ? receiveFrame(*line) : std::nullopt)
    return Napi::String::New(info.Env(), reply->body);
  // A reply that comes late would be taken for that to the next question.
  line.reset();
  return info.Env().Undefined();
}

}  // namespace

void installStewards(Napi::Env env, Napi::Object exports) {
  exports["writeCharter"] = Napi::Function::New<writeCharter>(env);
  exports["isFileLocked"] = Napi::Function::New<isFileLocked>(env);
  exports["openLine"] = Napi::Function::New<openLine>(env);
  exports["askOverLine"] = Napi::Function::New<askOverLine>(env);
  exports["closeLine"] =
      Napi::Function::New(env, [](const Napi::CallbackInfo& info) { lineOf(info).reset(); });
}

}  // namespace procguard::bind
