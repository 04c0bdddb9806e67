#include "bind/values.h"

#include <limits>

#include "bind/packed_rows.h"

namespace procguard::bind {

Napi::Object toJs(Napi::Env env, const os::Error& error) {
  auto failure = Napi::Object::New(env);
  failure["errno"] = error.code;
  failure["syscall"] = error.call;
  return failure;
}

Napi::Object toJs(Napi::Env env, const os::ProcessRef& process) {
  auto ref = Napi::Object::New(env);
  ref["pid"] = process.pid;
  ref["startMarker"] = formatMarker(process.start);
  return ref;
}

os::Pid toPid(Napi::Value value) {
  const double pid = value.As<Napi::Number>();
  if (!(pid >= 1 && pid <= std::numeric_limits<os::Pid>::max()) ||
      pid != static_cast<os::Pid>(pid)) {
    throw Napi::RangeError::New(value.Env(), "A pid must be a positive 32-bit integer");
  }
  return static_cast<os::Pid>(pid);
}

os::ProcessRef toProcessRef(Napi::Value value) {
  const auto ref = value.As<Napi::Object>();
  return {toPid(ref.Get("pid")),
          parseMarker(ref.Get("startMarker").As<Napi::String>().Utf8Value())};
}

Napi::Value toJs(Napi::Env env, const std::vector<os::ProcessRow>& rows) {
  return PackedRows(rows).toJs(env);
}

}  // namespace procguard::bind
