// Hands a tree's output to a relay. lib/binding/trees.ts describes these functions.
#include "bind/tree_relays.h"

#include "bind/tree_owner.h"
#include "bind/values.h"

namespace procguard::bind {
namespace {

// Null once it has answered.
using RelayLink = std::shared_ptr<os::Relay>;

}  // namespace

Napi::Value relayTreeOutput(const Napi::CallbackInfo& info) {
  const auto channel = findTree(idOf(info));
  if (!channel) return info.Env().Undefined();
  os::RelayOrder order{.keeperPath = info[1].As<Napi::String>()};
  const auto started = channel->current();
  if (!started) {
    channel->whenStarted(
        [order](os::Tree& tree) { static_cast<void>(tree.streams().relayOutput(order)); });
    return info.Env().Undefined();
  }
  if (info[2].IsNumber()) order.log = info[2].As<Napi::Number>().Int32Value();
  const auto queued = info[3].As<Napi::Uint8Array>();
  const std::string unwritten(queued.Data(), queued.Data() + queued.ByteLength());
  order.unlogged = [&] { return unwritten + channel->copyQueuedOutput(); };
  auto relay = started->tree->streams().relayOutput(order);
  if (!relay) return toJs(info.Env(), relay.error());
  if (!*relay || !order.log) return info.Env().Undefined();
  Napi::Object result = Napi::Object::New(info.Env());
  result["link"] = Napi::External<RelayLink>::New(info.Env(), new RelayLink(std::move(*relay)),
                                                  [](Napi::Env, RelayLink* link) { delete link; });
  return result;
}

Napi::Value catchUpRelay(const Napi::CallbackInfo& info) {
  RelayLink& relay = *info[0].As<Napi::External<RelayLink>>().Data();
  const std::optional<os::Status> answer = relay ? relay->catchUp() : os::Status(os::Done{});
  if (answer) relay.reset();
  if (answer && !*answer) return toJs(info.Env(), answer->error());
  return Napi::Boolean::New(info.Env(), answer.has_value());
}

}  // namespace procguard::bind
