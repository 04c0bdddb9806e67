// lib/binding/processes.ts describes these functions.
#include "bind/mailbox.h"
#include "bind/packed_rows.h"
#include "bind/parts.h"
#include "bind/values.h"
#include "common/background.h"
#include "os/event_thread.h"
#include "os/features.h"
#include "os/process_handle.h"
#include "os/process_table.h"

namespace procguard::bind {
namespace {

using Rows = std::vector<os::ProcessRow>;
using Query = std::function<os::Result<Rows>()>;

os::Detail toDetail(Napi::Value value) {
  return static_cast<os::Detail>(value.As<Napi::Number>().Uint32Value());
}

Napi::Value failureOrUndefined(Napi::Env env, const os::Status& status) {
  return status ? env.Undefined() : toJs(env, status.error());
}

Query toQuery(const Napi::CallbackInfo& info) {
  const os::Detail detail = toDetail(info[0]);
  if (info[1].IsUndefined()) return [detail] { return os::listProcesses(detail); };
  if (info[1].IsObject()) {
    return [detail, root = toProcessRef(info[1])] { return os::listDescendants(root, detail); };
  }
  return [detail, pid = toPid(info[1])]() -> os::Result<Rows> {
    auto row = os::readProcess(pid, detail);
    if (!row) return row.error();
    return Rows{std::move(*row)};
  };
}

Napi::Value readRowsSync(const Napi::CallbackInfo& info) {
  const auto rows = toQuery(info)();
  return rows ? toJs(info.Env(), *rows) : toJs(info.Env(), rows.error());
}

// Runs the query here, and leaves only the handing over to the JavaScript thread.
Mailbox::Letter answer(const Query& query, Napi::Promise::Deferred promise) try {
  const auto rows = query();
  if (!rows) return [=, error = rows.error()](Napi::Env env) { promise.Resolve(toJs(env, error)); };
  return [promise, packed = PackedRows(*rows)](Napi::Env env) {
    try {
      promise.Resolve(packed.toJs(env));
    } catch (const Napi::Error& tooLongForAString) {
      promise.Reject(tooLongForAString.Value());
    }
  };
} catch (const std::bad_alloc&) {
  return [=](Napi::Env env) { promise.Reject(Napi::Error::New(env, "Out of memory").Value()); };
}

Napi::Value readRows(const Napi::CallbackInfo& info) {
  Query query = toQuery(info);
  const auto promise = Napi::Promise::Deferred::New(info.Env());
  runInBackground([promise, query = std::move(query), mailbox = Mailbox::of(info.Env())] {
    mailbox->post(answer(query, promise));
  });
  return promise.Promise();
}

Napi::Value usePinned(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto handle = os::ProcessHandle::open(toPid(info[0]));
  if (!handle) return toJs(env, handle.error());
  auto row = (*handle)->read(toDetail(info[1]));
  if (!row) return toJs(env, row.error());
  const Napi::Value order = info[2].As<Napi::Function>()({toJs(env, Rows{std::move(*row)})});
  if (order.IsUndefined()) return env.Undefined();
  const int signal = order.As<Napi::Object>().Get("signal").As<Napi::Number>();
  const bool group = order.As<Napi::Object>().Get("group").As<Napi::Boolean>();
  return failureOrUndefined(env,
                            group ? (*handle)->signalGroup(signal) : (*handle)->signal(signal));
}

// Lives on the JavaScript thread, owned by its `cancel` function: so it ends with a Worker.
struct ExitWatch {
  Napi::Promise::Deferred promise;
  std::unique_ptr<os::Subscription> subscription;

  void settle(Napi::Env env, bool exited) {
    if (!subscription) return;
    subscription.reset();
    promise.Resolve(Napi::Boolean::New(env, exited));
  }
};

Napi::Value watchExit(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const os::ProcessRef process = toProcessRef(info[0]);
  if (const os::Status started = os::startEventThread(); !started) {
    return toJs(env, started.error());
  }
  const auto watch = std::make_shared<ExitWatch>(ExitWatch{Napi::Promise::Deferred::New(env), {}});
  watch->subscription =
      os::onExit(process, [mailbox = Mailbox::of(env), weak = std::weak_ptr(watch)] {
        mailbox->post([weak](Napi::Env env) {
          if (const auto live = weak.lock()) live->settle(env, true);
        });
      });
  auto result = Napi::Object::New(env);
  result["exited"] = watch->promise.Promise();
  result["cancel"] = Napi::Function::New(
      env, [watch](const Napi::CallbackInfo& call) { watch->settle(call.Env(), false); });
  return result;
}

Napi::Value currentScope(const Napi::CallbackInfo& info) {
  const auto scope = os::currentScope();
  if (!scope) return toJs(info.Env(), scope.error());
  return Napi::String::New(info.Env(), *scope);
}

Napi::Value features(const Napi::CallbackInfo& info) {
  const os::Features found = os::features();
  auto result = Napi::Object::New(info.Env());
  result["pinnedSignals"] = found.pinnedSignals;
  result["pinnedGroups"] = found.pinnedGroups;
  result["uniqueIds"] = found.uniqueIds;
  result["exitEvents"] = found.exitEvents;
  result["childLists"] = found.childLists;
  result["processTable"] = found.processTable;
  result["completeTrees"] = found.completeTrees;
  result["kernelBackstop"] = found.kernelBackstop;
  result["sparesOnHostDeath"] = found.sparesOnHostDeath;
  result["promptDetection"] = found.promptDetection;
  result["pseudoTerminals"] = found.pseudoTerminals;
  result["seesRunnable"] = found.seesRunnable;
  result["seesSaving"] = found.seesSaving;
  result["seesFilters"] = found.seesFilters;
  result["seesPrinting"] = found.seesPrinting;
  return result;
}

}  // namespace

void installProcesses(Napi::Env env, Napi::Object exports) {
  exports["readRows"] = Napi::Function::New<readRows>(env);
  exports["readRowsSync"] = Napi::Function::New<readRowsSync>(env);
  exports["usePinned"] = Napi::Function::New<usePinned>(env);
  exports["watchExit"] = Napi::Function::New<watchExit>(env);
  exports["currentScope"] = Napi::Function::New<currentScope>(env);
  exports["features"] = Napi::Function::New<features>(env);
}

}  // namespace procguard::bind
