#include "posix/wire/protocol.cc"

#include "fuzz.h"

using namespace procguard::posix::protocol;

namespace {

// Each message is encoded again, which makes it comparable.
std::vector<std::string> decodeAll(std::string_view stream, size_t pieceSize) {
  Decoder decoder;
  std::vector<std::string> frames;
  for (size_t at = 0; at < stream.size(); at += pieceSize) {
    decoder.append(stream.substr(at, pieceSize));
    while (auto message = decoder.next()) frames.push_back(encode(std::move(*message)));
  }
  return frames;
}

void checkStream(std::string_view stream) {
  const std::vector<std::string> frames = decodeAll(stream, stream.size());
  REQUIRE(frames == decodeAll(stream, 3));
  for (const std::string& frame : frames) {
    REQUIRE(decodeAll(frame, frame.size()) == std::vector{frame});
    REQUIRE(decodeAll(frame.substr(0, frame.size() - 1), frame.size()).empty());
  }
}

template <typename Kind>
Kind sendAndReceive(Kind sent) {
  Decoder decoder;
  decoder.append(encode(std::move(sent)));
  const std::optional<Message> message = decoder.next();
  REQUIRE(message && !decoder.hasBytes());
  return std::get<Kind>(*message);
}

void checkRoundTrip(const std::string& text) {
  const auto command =
      sendAndReceive(Start{.command = {.file = text, .argv = {text, "", text}, .uid = text.size()}})
          .command;
  REQUIRE(command.file == text && command.argv == std::vector<std::string>({text, "", text}));
  REQUIRE(command.uid == text.size() && !command.gid && command.env.empty());
}

// A field that is left out of the wire order would come back as its default.
void checkTreeMessages(const std::string& text) {
  namespace os = procguard::os;
  const uint64_t number = text.size() + 1;
  const os::TreePolicy policy = sendAndReceive(Start{.policy = {.spare = {true, true, {text}},
                                                                .caps = {number, 2, 3},
                                                                .watchesPeak = true}})
                                    .policy;
  REQUIRE(policy.watchesPeak);
  REQUIRE(policy.spare.daemons && policy.spare.programs == std::vector{text});
  REQUIRE(policy.caps.memoryBytes == number && policy.caps.processes == 2 &&
          policy.caps.cpuMs == 3);

  const Stop stop =
      sendAndReceive(Stop{2, os::Milliseconds(number), os::StopOrder::Together, true});
  REQUIRE(stop.signal == 2 && stop.gracePeriod == os::Milliseconds(number) && stop.awaitsLeader);
  REQUIRE(!policy.stop.gracePeriod && !policy.longestLinger);

  const Answer answer = sendAndReceive(
      Answer{.number = 7, .members = {{.pid = 8, .name = text}}, .usage = {1.5, 2, 3, number}});
  REQUIRE(answer.number == 7 && answer.members.at(0).name == text);
  REQUIRE(answer.usage.cpuMs == 1.5 && answer.usage.processes == number);

  const os::StopReport report{.spared = {{.name = text}},
                              .exceeded = {{os::Cap::CpuMs, number}},
                              .cut = {{{{.name = text}}, true}}};
  const os::StopReport end = sendAndReceive(Update{.update = {.end = report}}).update.end.value();
  REQUIRE(end.spared.at(0).name == text && end.exceeded && end.exceeded->reached == number);
  REQUIRE(end.cut && end.cut->members.at(0).name == text && end.cut->leftInputUnread);
}

// Random bytes rarely get past a kind's first counts, so the input also overwrites a good frame.
void checkDamagedFrames(std::string_view input) {
  if (input.size() < 2) return;
  const Message good[] = {Start{.policy = {.spare = {.programs = {"a"}}}}, Answer{.members = {{}}},
                          Update{.update = {.exit = {{1, 2}}, .end = {{.spared = {{}}}}}}};
  std::string frame = encode(good[static_cast<uint8_t>(input[0]) % std::size(good)]);
  checkStream(frame.replace(static_cast<uint8_t>(input[1]) % frame.size(), input.size() - 2,
                            input.substr(2)));
}

}  // namespace

void fuzz(std::string_view input) {
  checkStream(input);
  // With a length that fits, the fuzzer gets to the fields.
  const auto length = static_cast<uint32_t>(input.size());
  checkStream(std::string(reinterpret_cast<const char*>(&length), sizeof length).append(input));
  checkRoundTrip(std::string(input));
  checkTreeMessages(std::string(input));
  checkDamagedFrames(input);
}
