// Conversions that every part of the binding shares. lib/binding/ declares the JavaScript shapes.
#pragma once

#include <napi.h>

#include <vector>

#include "os/process.h"
#include "os/result.h"

namespace procguard::bind {

// A NativeFailure. Failures of the OS are returned, not thrown.
Napi::Object toJs(Napi::Env env, const os::Error& error);

// A NativeProcessRef, and back. Throws for a pid below 1.
Napi::Object toJs(Napi::Env env, const os::ProcessRef& process);
os::ProcessRef toProcessRef(Napi::Value value);
os::Pid toPid(Napi::Value value);

// A NativeRows.
Napi::Value toJs(Napi::Env env, const std::vector<os::ProcessRow>& rows);

}  // namespace procguard::bind
