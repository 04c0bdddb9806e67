#include "posix/wire/protocol.h"

#include <bit>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

namespace procguard::posix::protocol {
namespace {

static_assert(std::endian::native == std::endian::little);
static_assert(std::is_same_v<std::variant_alternative_t<0, Message>, Forked> &&
              kForkedPrefix[0] == 1 + sizeof(os::Pid));

// The fields of each record, in wire order.
// clang-format off
auto fields(os::StartMarker& m) { return std::tie(m.startTime, m.uniqueId); }
auto fields(os::ProcessRef& m) { return std::tie(m.pid, m.start); }
auto fields(os::Image& m) { return std::tie(m.path, m.fileId); }
auto fields(os::Member& m) { return std::tie(m.process, m.name); }
auto fields(os::ExitStatus& m) { return std::tie(m.code, m.signal); }
auto fields(os::ProcessRow& m) { return std::tie(m.pid, m.ppid, m.pgid, m.sid, m.name, m.state, m.start, m.startedAtMs, m.rssBytes, m.cpuMs); }
auto fields(os::Usage& m) { return std::tie(m.cpuMs, m.peakMemoryBytes, m.memoryBytes, m.processes); }
auto fields(os::Excess& m) { return std::tie(m.cap, m.reached); }
auto fields(os::Cut& m) { return std::tie(m.members, m.leftInputUnread); }
auto fields(os::StopReport& m) { return std::tie(m.stopped, m.survivors, m.spared, m.kept, m.forced, m.unverified, m.exceeded, m.cut); }
auto fields(os::Expiry& m) { return std::tie(m.deadline, m.newTimeout); }
auto fields(os::TreeUpdate& m) { return std::tie(m.timedOut, m.exit, m.leaderWasStopped, m.settled, m.end, m.usage); }
auto fields(os::Spare& m) { return std::tie(m.shared, m.daemons, m.programs, m.everyone); }
auto fields(os::Caps& m) { return std::tie(m.memoryBytes, m.processes, m.cpuMs); }
auto fields(os::Deadlines& m) { return std::tie(m.total, m.idle, m.coversStart, m.endWithLeader, m.fedByHost); }
auto fields(os::StopRequest& m) { return std::tie(m.signal, m.gracePeriod, m.order, m.awaitsLeader, m.keepsNohup); }
auto fields(os::TreePolicy& m) { return std::tie(m.stop, m.leftovers, m.longestLinger, m.spare, m.caps, m.deadlines, m.watchesPeak); }
auto fields(os::Command& m) { return std::tie(m.file, m.argv, m.env, m.cwd, m.uid, m.gid, m.disclaim, m.transparent); }
auto fields(Leader& m) { return std::tie(m.process, m.image); }
auto fields(Start& m) { return std::tie(m.version, m.command, m.hasDescriptor, m.hasBackstop, m.outputSlots, m.pipeSlots, m.policy, m.placement, m.hasPseudoTerminal, m.parent, m.owner); }
auto fields(Signal& m) { return std::tie(m.signal, m.leaderOnly, m.isSent); }
auto fields(Output&) { return std::tie(); }
auto fields(Closed& m) { return std::tie(m.slot); }
auto fields(Attend& m) { return std::tie(m.owesInput); }
auto fields(Question& m) { return std::tie(m.number, m.topic); }
auto fields(Answer& m) { return std::tie(m.number, m.error, m.members, m.usage); }
auto fields(Release&) { return std::tie(); }
auto fields(Timeout& m) { return std::tie(m.length); }
auto fields(Detach&) { return std::tie(); }
auto fields(Forked& m) { return std::tie(m.pid); }
auto fields(Started& m) { return std::tie(m.leader, m.mark); }
auto fields(Failed& m) { return std::tie(m.code, m.step); }
auto fields(Update& m) { return std::tie(m.update, m.leftovers); }
// clang-format on

template <typename T>
constexpr bool kIsPlain =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, os::Milliseconds>;

struct Writer {
  std::string bytes;

  template <typename T>
  void put(T& value) {
    if constexpr (kIsPlain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::apply([this](auto&... field) { (this->put(field), ...); }, fields(value));
    }
  }
  void put(std::string& text) {
    putCount(text.size());
    bytes += text;
  }
  template <typename T>
  void put(std::vector<T>& items) {
    putCount(items.size());
    for (T& item : items) put(item);
  }
  template <typename T>
  void put(std::optional<T>& item) {
    putCount(item ? 1 : 0);
    if (item) put(*item);
  }
  void putCount(size_t size) {
    auto count = static_cast<uint32_t>(size);
    put(count);
  }
};

struct Reader {
  std::string_view rest;
  bool failed = false;

  template <typename T>
  void get(T& value) {
    if constexpr (kIsPlain<T>) {
      const std::string_view raw = take(sizeof value);
      if (!failed) std::memcpy(static_cast<void*>(&value), raw.data(), sizeof value);
    } else {
      std::apply([this](auto&... field) { (this->get(field), ...); }, fields(value));
    }
  }
  void get(bool& flag) {
    uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }
  void get(std::string& text) { text = take(getCount()); }
  template <typename T>
  void get(std::vector<T>& items) {
    for (uint32_t left = getCount(); left > 0 && !failed; --left) get(items.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& item) {
    if (getCount() != 0) get(item.emplace(T{}));
  }
  uint32_t getCount() {
    uint32_t count = 0;
    get(count);
    return count;
  }
  std::string_view take(size_t size) {
    failed = failed || size > rest.size();
    if (failed) return {};
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
};

template <size_t Index = 0>
std::optional<Message> readMessage(Reader& reader, size_t index) {
  if constexpr (Index == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    if (index != Index) return readMessage<Index + 1>(reader, index);
    std::variant_alternative_t<Index, Message> message;
    reader.get(message);
    if (reader.failed || !reader.rest.empty()) return std::nullopt;
    return Message(std::move(message));
  }
}

}  // namespace

std::string encode(Message message) {
  Writer writer;
  writer.putCount(0);
  writer.bytes.push_back(static_cast<char>(message.index()));
  std::visit([&](auto& alternative) { writer.put(alternative); }, message);
  const auto length = static_cast<uint32_t>(writer.bytes.size() - sizeof(uint32_t));
  std::memcpy(writer.bytes.data(), &length, sizeof length);
  return std::move(writer.bytes);
}

void Decoder::append(std::string_view bytes) {
  buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_ += bytes;
}

std::optional<Message> Decoder::next() {
  if (broken_) return std::nullopt;
  Reader stream{std::string_view(buffer_).substr(consumed_)};
  const uint32_t length = stream.getCount();
  broken_ = length > kLargestFrame;
  Reader frame{stream.take(length)};
  if (broken_ || stream.failed) return std::nullopt;

  uint8_t index = 0;
  frame.get(index);
  std::optional<Message> message = readMessage(frame, index);
  broken_ = !message;
  consumed_ += sizeof length + length;
  if (consumed_ == buffer_.size()) {
    // A keeper lives long, and must not keep the room that one large request needed.
    std::string().swap(buffer_);
    consumed_ = 0;
  }
  return message;
}

}  // namespace procguard::posix::protocol
