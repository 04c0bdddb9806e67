#pragma once

#include <napi.h>

namespace procguard::bind {

Napi::Value relayTreeOutput(const Napi::CallbackInfo& info);
Napi::Value catchUpRelay(const Napi::CallbackInfo& info);

}  // namespace procguard::bind
