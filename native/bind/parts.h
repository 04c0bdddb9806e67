// Each part of the binding adds its functions to the addon's exports.
#pragma once

#include <napi.h>

namespace procguard::bind {

void installDirectories(Napi::Env env, Napi::Object exports);
void installPorts(Napi::Env env, Napi::Object exports);
void installProcesses(Napi::Env env, Napi::Object exports);
void installStewards(Napi::Env env, Napi::Object exports);
void installStops(Napi::Env env, Napi::Object exports);
void installTreeOperations(Napi::Env env, Napi::Object exports);
void installReplaceProcess(Napi::Env env, Napi::Object exports);
void installTrees(Napi::Env env, Napi::Object exports);

}  // namespace procguard::bind
