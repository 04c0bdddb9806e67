// lib/binding/replace-process.ts describes these functions.
#include "os/replace_process.h"

#include "bind/parts.h"
#include "bind/values.h"
#include "os/process_table.h"

namespace procguard::bind {
namespace {

Napi::Value readArgumentBytes(const Napi::CallbackInfo& info) {
  const auto row = os::readProcess(toPid(info[0]), os::Detail::Full);
  auto words = Napi::Array::New(info.Env());
  if (!row || !row->argv) return words;
  for (const std::string& word : *row->argv) {
    words.Set(words.Length(), Napi::Buffer<char>::Copy(info.Env(), word.data(), word.size()));
  }
  return words;
}

Napi::Value replaceProcess(const Napi::CallbackInfo& info) {
  const auto words = info[0].As<Napi::Array>();
  std::vector<std::string> argv(words.Length());
  for (uint32_t index = 0; index < argv.size(); ++index) {
    const auto bytes = words.Get(index).As<Napi::Buffer<char>>();
    argv[index].assign(bytes.Data(), bytes.Data() + bytes.Length());
  }
  return toJs(info.Env(), os::replaceProcess(argv, info[1].As<Napi::Boolean>()));
}

}  // namespace

void installReplaceProcess(Napi::Env env, Napi::Object exports) {
  exports["readArgumentBytes"] = Napi::Function::New<readArgumentBytes>(env);
  exports["replaceProcess"] = Napi::Function::New<replaceProcess>(env);
}

}  // namespace procguard::bind
