#include "bind/mailbox.h"

namespace procguard::bind {

std::shared_ptr<Mailbox> Mailbox::of(Napi::Env env) {
  return *env.GetInstanceData<std::shared_ptr<Mailbox>>();
}

void Mailbox::install(Napi::Env env, Napi::Object exports) {
  auto mailbox = std::make_shared<Mailbox>();
  const Napi::Function unused = Napi::Function::New(env, [](const Napi::CallbackInfo&) {});
  const napi_status status =
      napi_create_threadsafe_function(env, unused, nullptr, Napi::String::New(env, "procguard"), 0,
                                      1, nullptr, nullptr, nullptr, deliver, &mailbox->queue_);
  NAPI_THROW_IF_FAILED_VOID(env, status);
  napi_unref_threadsafe_function(env, mailbox->queue_);
  // Hooks run newest first, so this one runs before the runtime frees the queue.
  env.AddCleanupHook([mailbox] { mailbox->close(); });
  env.SetInstanceData(new std::shared_ptr<Mailbox>(mailbox));

  exports["holdLoop"] = Napi::Function::New(env, [mailbox](const Napi::CallbackInfo& info) {
    if (mailbox->queue_ == nullptr) return;
    const bool hold = info[0].As<Napi::Boolean>();
    (hold ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(info.Env(),
                                                                           mailbox->queue_);
  });
}

void Mailbox::post(Letter letter) {
  auto owned = std::make_unique<Letter>(std::move(letter));
  const std::lock_guard lock(mutex_);
  if (queue_ == nullptr) return;
  if (napi_call_threadsafe_function(queue_, owned.get(), napi_tsfn_nonblocking) == napi_ok) {
    static_cast<void>(owned.release());
  }
}

void Mailbox::deliver(napi_env env, napi_value, void*, void* letter) {
  const std::unique_ptr<Letter> owned(static_cast<Letter*>(letter));
  if (env == nullptr) return;
  try {
    (*owned)(Napi::Env(env));
  } catch (const Napi::Error& error) {
    // Node-API 8 would swallow it. This fails harmlessly in a Worker that is being terminated.
    napi_fatal_exception(env, error.Value());
  } catch (const std::exception& error) {
    napi_fatal_exception(env, Napi::Error::New(env, error.what()).Value());
  }
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  // Deno waits for every thread to let go of the queue.
  napi_release_threadsafe_function(queue_, napi_tsfn_abort);
  queue_ = nullptr;
}

}  // namespace procguard::bind
