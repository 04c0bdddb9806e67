#include <napi.h>

#include "bind/mailbox.h"
#include "bind/parts.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  procguard::bind::Mailbox::install(env, exports);
  procguard::bind::installDirectories(env, exports);
  procguard::bind::installPorts(env, exports);
  procguard::bind::installProcesses(env, exports);
  procguard::bind::installStewards(env, exports);
  procguard::bind::installStops(env, exports);
  procguard::bind::installTreeOperations(env, exports);
  procguard::bind::installReplaceProcess(env, exports);
  procguard::bind::installTrees(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(procguard, initialize)
