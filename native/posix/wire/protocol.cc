#include "posix/wire/protocol.h"

#include <utility>

#include "common/packing.h"

namespace procguard::posix {

static auto fields(Leader& m) {
  return std::tie(m.process, m.image);
}

}  // namespace procguard::posix

namespace procguard::posix::protocol {

static_assert(std::is_same_v<std::variant_alternative_t<0, Message>, Forked> &&
              kForkedPrefix[0] == 1 + sizeof(os::Pid));

// The fields of each record, in wire order.
// clang-format off
static auto fields(Start& m) { return std::tie(m.version, m.command, m.hasDescriptor, m.hasBackstop, m.outputSlots, m.pipeSlots, m.policy, m.placement, m.hasPseudoTerminal, m.parent, m.owner); }
static auto fields(Signal& m) { return std::tie(m.signal, m.leaderOnly, m.isSent); }
static auto fields(Output&) { return std::tie(); }
static auto fields(Closed& m) { return std::tie(m.slot); }
static auto fields(Attend& m) { return std::tie(m.owesInput); }
static auto fields(Question& m) { return std::tie(m.number, m.topic); }
static auto fields(Answer& m) { return std::tie(m.number, m.error, m.members, m.usage); }
static auto fields(Release& m) { return std::tie(m.isRelayed); }
static auto fields(Timeout& m) { return std::tie(m.length); }
static auto fields(Detach&) { return std::tie(); }
static auto fields(Forked& m) { return std::tie(m.pid); }
static auto fields(Started& m) { return std::tie(m.leader, m.mark); }
static auto fields(Failed& m) { return std::tie(m.code, m.step); }
static auto fields(Update& m) { return std::tie(m.update, m.leftovers); }
// clang-format on

namespace {

using packing::Reader;
using packing::Writer;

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
