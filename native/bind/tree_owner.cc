#include "bind/tree_owner.h"

#include <bit>
#include <map>

#include "bind/tree_values.h"

namespace procguard::bind {
namespace {

struct Entry {
  std::shared_ptr<TreeChannel> channel;
  std::shared_ptr<TreeOwner> owner;
  std::string label;
  std::shared_ptr<TreeOwner> observer;
};

struct Registry {
  std::mutex mutex;
  std::map<TreeId, Entry> entries;
  TreeId lastId = 0;
};

// Never destroyed: other threads may use it while the process exits.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

template <typename Predicate>
std::map<TreeId, Entry> selectEntries(Predicate wanted) {
  const std::lock_guard lock(registry().mutex);
  std::map<TreeId, Entry> selected;
  for (auto& [id, entry] : registry().entries) {
    if (wanted(entry)) selected.emplace(id, entry);
  }
  return selected;
}

std::optional<TreeEvent> take(TreeId id, std::optional<os::Milliseconds> wait) {
  const std::shared_ptr<TreeChannel> channel = findTree(id);
  if (!channel) return std::nullopt;
  std::optional<TreeEvent> event = channel->next(wait);
  if (channel->retire()) {
    const std::lock_guard lock(registry().mutex);
    registry().entries.erase(id);
  }
  return event;
}

// On the event thread, since the caller holds the tree's lock.
void discardLater(TreeId id) {
  if (!os::startEventThread()) return;
  const auto timer = std::make_shared<std::unique_ptr<os::Subscription>>();
  *timer = os::after(os::Milliseconds(0), [id, timer] { take(id, std::nullopt); });
}

}  // namespace

std::shared_ptr<TreeChannel> findTree(TreeId id) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().entries.find(id);
  return found == registry().entries.end() ? nullptr : found->second.channel;
}

void TreeOwner::listen(Napi::Function listener) {
  if (listener_ == nullptr) napi_create_reference(listener.Env(), listener, 1, &listener_);
}

TreeId TreeOwner::add(std::shared_ptr<TreeChannel> channel, std::string label) {
  const std::lock_guard lock(registry().mutex);
  const TreeId id = ++registry().lastId;
  registry().entries[id] = {std::move(channel), shared_from_this(), std::move(label)};
  return id;
}

void TreeOwner::stream(TreeId id) {
  const std::shared_ptr<TreeChannel> channel = findTree(id);
  if (!channel) return;
  channel->notifyThrough([self = shared_from_this(), id] {
    self->mailbox_->post(
        [self, id](Napi::Env env) { self->tellListener(env, id, self->takeEvent(env, id)); });
  });
}

Napi::Value TreeOwner::takeEvent(Napi::Env env, TreeId id, std::optional<os::Milliseconds> wait) {
  const std::optional<TreeEvent> event = take(id, wait);
  if (!event) return env.Undefined();
  Napi::Object object = toJs(env, *event);
  const auto* output = std::get_if<Output>(&*event);
  if (output != nullptr && !output->bytes.empty()) object["output"] = lendBytes(env, output->bytes);
  return object;
}

// One buffer serves every chunk. A new one each time would pile up until the next collection.
Napi::Uint8Array TreeOwner::lendBytes(Napi::Env env, const std::string& bytes) {
  napi_value kept = nullptr;
  if (outputBuffer_ != nullptr) napi_get_reference_value(env, outputBuffer_, &kept);
  Napi::ArrayBuffer buffer(env, kept);
  if (kept == nullptr || buffer.ByteLength() < bytes.size()) {
    buffer = Napi::ArrayBuffer::New(env, std::bit_ceil(bytes.size()));
    if (outputBuffer_ != nullptr) napi_delete_reference(env, std::exchange(outputBuffer_, nullptr));
    napi_create_reference(env, buffer, 1, &outputBuffer_);
  }
  bytes.copy(static_cast<char*>(buffer.Data()), bytes.size());
  return Napi::Uint8Array::New(env, bytes.size(), buffer, 0);
}

Napi::Array TreeOwner::observeOtherThreads(Napi::Env env) {
  const auto self = shared_from_this();
  const auto claim = [&](Entry& entry) {
    if (entry.owner->thread_ == thread_ || entry.observer == self) return false;
    entry.observer = self;
    return true;
  };
  Napi::Array found = Napi::Array::New(env);
  for (const auto& [treeId, entry] : selectEntries(claim)) {
    const auto forward = [self, id = treeId](const TreeEvent& event) {
      self->mailbox_->post([self, id, event](Napi::Env later) {
        self->tellListener(later, id, toJs(later, event));
      });
    };
    if (!entry.channel->observe(forward)) continue;
    Napi::Object tree = Napi::Object::New(env);
    tree["id"] = static_cast<double>(treeId);
    tree["label"] = entry.label;
    if (const auto started = entry.channel->current()) tree["started"] = toJs(env, *started);
    found[found.Length()] = tree;
  }
  return found;
}

void TreeOwner::close(napi_env env) {
  if (listener_ != nullptr) napi_delete_reference(env, std::exchange(listener_, nullptr));
  if (outputBuffer_ != nullptr) napi_delete_reference(env, std::exchange(outputBuffer_, nullptr));
  for (const os::HostPipe& pipe : std::exchange(unclaimed_, {})) os::closeUnclaimed(pipe);
  const auto isOurs = [this](const Entry& entry) { return entry.owner.get() == this; };
  for (const auto& [treeId, entry] : selectEntries(isOurs)) {
    entry.channel->mute();
    entry.channel->end(&os::Tree::abandon);
    // Nobody reads the events now, but the tree is forgotten only once they are taken.
    entry.channel->notifyThrough([id = treeId] { discardLater(id); });
  }
}

void TreeOwner::tellListener(Napi::Env env, TreeId id, Napi::Value event) const {
  napi_value listener = nullptr;
  if (listener_ == nullptr || event.IsUndefined()) return;
  if (napi_get_reference_value(env, listener_, &listener) != napi_ok) return;
  Napi::Function(env, listener).Call({Napi::Number::New(env, static_cast<double>(id)), event});
}

}  // namespace procguard::bind
