#include <array>
#include <cmath>

#include "bind/tree_values.h"

namespace procguard::bind {
namespace {

std::string toText(Napi::Value value) {
  return value.As<Napi::String>().Utf8Value();
}

int32_t toInteger(Napi::Value value) {
  return value.As<Napi::Number>().Int32Value();
}

bool toFlag(Napi::Value value) {
  return value.ToBoolean().Value();
}

std::optional<uint32_t> toOptionalId(Napi::Value value) {
  if (!value.IsNumber()) return std::nullopt;
  return static_cast<uint32_t>(toInteger(value));
}

os::StdioSlot toSlot(int32_t code) {
  using Kind = os::StdioSlot::Kind;
  constexpr std::array kKinds{Kind::Ignore,   Kind::Pipe,         Kind::Duplex, Kind::Ipc,
                              Kind::Captured, Kind::SameAsStdout, Kind::Ipc,    Kind::Terminal};
  if (code >= 0) return {Kind::Descriptor, code};
  return {kKinds.at(static_cast<size_t>(-(code + 1)))};
}

// Zero if it is absent. A fraction is rounded up, so that it does not turn into no cap.
uint64_t toCap(Napi::Value value) {
  constexpr double kLargestCap = 0x1p62;
  if (!value.IsNumber()) return 0;
  const double cap = std::ceil(value.As<Napi::Number>().DoubleValue());
  return cap > 0 ? static_cast<uint64_t>(std::fmin(cap, kLargestCap)) : 0;
}

os::Caps toCaps(Napi::Value value) {
  if (!value.IsObject()) return {};
  const auto caps = value.As<Napi::Object>();
  return {toCap(caps["memoryBytes"]), toCap(caps["processes"]), toCap(caps["cpuMs"])};
}

os::Spare toSpare(Napi::Value value) {
  const auto given = value.As<Napi::Object>();
  os::Spare spare{.shared = toFlag(given["shared"]),
                  .daemons = toFlag(given["daemons"]),
                  .everyone = toFlag(given["everyone"])};
  const auto programs = given.Get("programs").As<Napi::Array>();
  for (uint32_t index = 0, count = programs.Length(); index < count; ++index) {
    spare.programs.push_back(toText(programs[index]));
  }
  return spare;
}

os::Deadlines toDeadlines(Napi::Value value) {
  if (!value.IsObject()) return {};
  const auto deadlines = value.As<Napi::Object>();
  return {toMilliseconds(deadlines["timeout"]), toMilliseconds(deadlines["idleTimeout"]),
          !toFlag(deadlines["afterStart"]), toFlag(deadlines["endWithLeader"]),
          toFlag(deadlines["fedByHost"])};
}

os::Leftovers toLeftovers(const std::string& name) {
  if (name == "stop") return os::Leftovers::Stop;
  if (name == "keep-daemons") return os::Leftovers::KeepDaemons;
  return name == "release" ? os::Leftovers::Release : os::Leftovers::Keep;
}

os::Command toCommand(Napi::Object request) {
  return {.file = toText(request["file"]),
          .argv = toWords(request["argv"]),
          .env = toWords(request["env"]),
          .cwd = toText(request["cwd"]),
          .uid = toOptionalId(request["uid"]),
          .gid = toOptionalId(request["gid"]),
          .disclaim = toFlag(request["disclaim"])};
}

}  // namespace

os::Milliseconds toMilliseconds(Napi::Value value) {
  const double milliseconds = std::ceil(value.As<Napi::Number>().DoubleValue());
  return os::Milliseconds(
      milliseconds > 0 ? static_cast<int32_t>(std::fmin(milliseconds, INT32_MAX)) : 0);
}

os::StopRequest toStopRequest(Napi::Value terms, os::StopRequest otherwise) {
  const auto given = terms.As<Napi::Object>();
  if (const Napi::Value signal = given["signal"]; signal.IsNumber())
    otherwise.signal = toInteger(signal);
  if (const Napi::Value grace = given["gracePeriod"]; grace.IsNumber())
    otherwise.gracePeriod = toMilliseconds(grace);
  if (const Napi::Value order = given["order"]; order.IsString()) {
    otherwise.order =
        toText(order) == "together" ? os::StopOrder::Together : os::StopOrder::ParentsFirst;
  }
  otherwise.awaitsLeader = toFlag(given["awaitsLeader"]);
  otherwise.keepsNohup = toFlag(given["keepsNohup"]);
  return otherwise;
}

std::vector<std::string> toWords(Napi::Value terminated) {
  const std::string joined = toText(terminated);
  std::vector<std::string> items;
  for (size_t start = 0, end = 0; (end = joined.find('\0', start)) != std::string::npos;) {
    items.emplace_back(joined, start, end - start);
    start = end + 1;
  }
  return items;
}

os::TerminalSize toTerminalSize(Napi::Value value) {
  const auto field = [size = value.As<Napi::Object>()](const char* name) {
    const Napi::Value number = size[name];
    return static_cast<uint16_t>(number.IsNumber() ? toInteger(number) : 0);
  };
  return {field("columns"), field("rows"), field("width"), field("height")};
}

os::TreePolicy toTreePolicy(Napi::Object request) {
  const Napi::Value linger = request["longestLinger"];
  return {.stop = toStopRequest(request["stop"]),
          .leftovers = toLeftovers(toText(request["leftovers"])),
          .longestLinger = linger.IsNumber() ? std::optional(toMilliseconds(linger)) : std::nullopt,
          .spare = toSpare(request["spare"]),
          .caps = toCaps(request["resources"]),
          .deadlines = toDeadlines(request["deadlines"]),
          .watchesPeak = toFlag(request["watchesPeak"])};
}

StartOrder toStartOrder(Napi::Object request) {
  os::TreeRequest tree{
      .command = toCommand(request),
      .policy = toTreePolicy(request),
      .containment = toFlag(request["useKeeper"]) ? os::Containment::Tree : os::Containment::Group,
      .shareTerminal = toFlag(request["shareTerminal"]),
      .leaveTerminal = toFlag(request["leaveTerminal"]),
      .captureSockets = toFlag(request["captureSockets"]),
      .keeperPath = toText(request["keeperPath"]),
  };
  const auto stdio = request.Get("stdio").As<Napi::Array>();
  for (uint32_t slot = 0, count = stdio.Length(); slot < count; ++slot) {
    tree.stdio.push_back(toSlot(toInteger(stdio[slot])));
  }
  if (const Napi::Value terminal = request["pseudoTerminal"]; terminal.IsObject()) {
    tree.pseudoTerminal = toTerminalSize(terminal);
    tree.keeperLeadsSession = toFlag(request["keeperLeadsSession"]);
  }
  return {std::move(tree), toFlag(request["mayFallBack"]), toFlag(request["hasLibuv"])};
}

}  // namespace procguard::bind
