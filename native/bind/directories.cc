// lib/binding/directories.ts describes this function.
#include "bind/parts.h"
#include "bind/values.h"
#include "os/directory_access.h"

namespace procguard::bind {
namespace {

Napi::Object accountToJs(Napi::Env env, const os::Account& account) {
  auto result = Napi::Object::New(env);
  result["id"] = account.id;
  result["name"] = account.name;
  return result;
}

Napi::Value readDirectoryAccess(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto access = os::readDirectoryAccess(info[0].As<Napi::String>());
  if (!access) return toJs(env, access.error());
  auto writers = Napi::Array::New(env);
  for (const os::Account& writer : access->foreignWriters) {
    writers.Set(writers.Length(), accountToJs(env, writer));
  }
  auto result = Napi::Object::New(env);
  result["userId"] = access->userId;
  result["foreignWriters"] = writers;
  if (access->foreignOwner) result["foreignOwner"] = accountToJs(env, *access->foreignOwner);
  return result;
}

}  // namespace

void installDirectories(Napi::Env env, Napi::Object exports) {
  exports["readDirectoryAccess"] = Napi::Function::New<readDirectoryAccess>(env);
}

}  // namespace procguard::bind
