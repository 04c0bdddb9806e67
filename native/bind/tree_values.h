// Conversions for trees. lib/binding/trees.ts declares the JavaScript shapes.
#pragma once

#include <napi.h>

#include "bind/tree_channel.h"

namespace procguard::bind {

// In tree_requests.cc.
StartOrder toStartOrder(Napi::Object request);
os::TreePolicy toTreePolicy(Napi::Object request);
os::Milliseconds toMilliseconds(Napi::Value value);
// What the terms leave open is taken from `otherwise`.
os::StopRequest toStopRequest(Napi::Value terms, os::StopRequest otherwise = {});
// Each is followed by a NUL. One string crosses the boundary much faster than an array of them.
std::vector<std::string> toWords(Napi::Value terminated);
os::TerminalSize toTerminalSize(Napi::Value value);

// In tree_events.cc.
Napi::Object toJs(Napi::Env env, const os::StartedTree& started);
Napi::Object toJs(Napi::Env env, const os::StopReport& report);
Napi::Object toJs(Napi::Env env, const os::Usage& usage);
// The bytes of an Output are the caller's to add.
Napi::Object toJs(Napi::Env env, const TreeEvent& event);

}  // namespace procguard::bind
