// Carries work from any thread to one JavaScript thread.
#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <mutex>

namespace procguard::bind {

class Mailbox {
 public:
  using Letter = std::function<void(Napi::Env)>;

  // The mailbox of the calling JavaScript thread. It does not keep the event loop alive: JavaScript
  // does that, through the binding's `holdLoop`.
  static std::shared_ptr<Mailbox> of(Napi::Env env);
  static void install(Napi::Env env, Napi::Object exports);

  // Letters run in order. Once the thread has ended they are destroyed unread, on any thread, so
  // they must not own JavaScript references. What a letter throws is an uncaught exception.
  void post(Letter letter);

 private:
  static void deliver(napi_env env, napi_value, void*, void* letter);
  void close();

  std::mutex mutex_;
  napi_threadsafe_function queue_ = nullptr;
};

}  // namespace procguard::bind
