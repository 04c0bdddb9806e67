#include "bind/tree_values.h"

#include <array>
#include <cmath>

#include "bind/values.h"

namespace procguard::bind {
namespace {

std::string toText(Napi::Value value) {
  return value.As<Napi::String>().Utf8Value();
}

int32_t toInteger(Napi::Value value) {
  return value.As<Napi::Number>().Int32Value();
}

bool toFlag(Napi::Value value) {
  return value.As<Napi::Boolean>().Value();
}

// One string crosses the boundary much faster than an array of them.
std::vector<std::string> splitTerminated(const std::string& joined) {
  std::vector<std::string> items;
  for (size_t start = 0, end = 0; (end = joined.find('\0', start)) != std::string::npos;) {
    items.emplace_back(joined, start, end - start);
    start = end + 1;
  }
  return items;
}

std::optional<uint32_t> toOptionalId(Napi::Value value) {
  if (!value.IsNumber()) return std::nullopt;
  return static_cast<uint32_t>(toInteger(value));
}

os::StdioSlot toSlot(int32_t code) {
  using Kind = os::StdioSlot::Kind;
  constexpr std::array kKinds{Kind::Ignore,   Kind::Pipe,         Kind::Duplex, Kind::Ipc,
                              Kind::Captured, Kind::SameAsStdout, Kind::Ipc};
  if (code >= 0) return {Kind::Descriptor, code};
  return {kKinds.at(static_cast<size_t>(-(code + 1)))};
}

Napi::Array toSummaries(Napi::Env env, const std::vector<os::Member>& members) {
  Napi::Array array = Napi::Array::New(env);
  uint32_t index = 0;
  for (const os::Member& member : members) {
    Napi::Object summary = Napi::Object::New(env);
    summary["pid"] = member.process.pid;
    summary["name"] = member.name;
    array[index++] = summary;
  }
  return array;
}

Napi::Object toReport(Napi::Env env, const os::StopReport& report) {
  Napi::Object object = Napi::Object::New(env);
  object["stopped"] = toSummaries(env, report.stopped);
  object["survivors"] = toSummaries(env, report.survivors);
  object["forced"] = report.forced;
  if (!report.unverified.empty()) object["unverified"] = report.unverified;
  return object;
}

Napi::Object toExit(Napi::Env env, const os::ExitStatus& status) {
  Napi::Object object = Napi::Object::New(env);
  if (status.code) object["code"] = static_cast<double>(*status.code);
  if (status.signal) object["signal"] = *status.signal;
  return object;
}

}  // namespace

os::Milliseconds toMilliseconds(Napi::Value value) {
  const double milliseconds = std::ceil(value.As<Napi::Number>().DoubleValue());
  return os::Milliseconds(
      milliseconds > 0 ? static_cast<int32_t>(std::fmin(milliseconds, INT32_MAX)) : 0);
}

os::TreePolicy toTreePolicy(Napi::Object request) {
  const std::string leftovers = toText(request["leftovers"]);
  os::TreePolicy policy{toMilliseconds(request["gracePeriod"]), os::Leftovers::Keep};
  if (leftovers == "stop") policy.leftovers = os::Leftovers::Stop;
  if (leftovers == "release") policy.leftovers = os::Leftovers::Release;
  return policy;
}

os::TreeRequest toTreeRequest(Napi::Object request) {
  os::TreeRequest result{
      .command = {.file = toText(request["file"]),
                  .argv = splitTerminated(toText(request["argv"])),
                  .env = splitTerminated(toText(request["env"])),
                  .cwd = toText(request["cwd"]),
                  .uid = toOptionalId(request["uid"]),
                  .gid = toOptionalId(request["gid"]),
                  .disclaim = toFlag(request["disclaim"])},
      .policy = toTreePolicy(request),
      .shareTerminal = toFlag(request["shareTerminal"]),
      .keeperPath = toText(request["keeperPath"]),
  };
  if (!toFlag(request["useKeeper"])) result.containment = os::Containment::Group;
  const auto stdio = request.Get("stdio").As<Napi::Array>();
  for (uint32_t slot = 0, count = stdio.Length(); slot < count; ++slot) {
    result.stdio.push_back(toSlot(toInteger(stdio[slot])));
  }
  return result;
}

Deadlines toDeadlines(Napi::Object request) {
  const Napi::Value given = request["deadlines"];
  if (!given.IsObject()) return {};
  const auto deadlines = given.As<Napi::Object>();
  return {toMilliseconds(deadlines["timeout"]), toMilliseconds(deadlines["idleTimeout"]),
          toInteger(deadlines["signal"]), toFlag(deadlines["endWithLeader"])};
}

Napi::Object toJs(Napi::Env env, const os::StartedTree& started) {
  constexpr std::array kContainments{"tree", "group", "walk"};
  Napi::Object object = toJs(env, started.leader);
  object["executable"] = started.image.path;
  object["fileId"] = started.image.fileId;
  object["containment"] = kContainments.at(static_cast<size_t>(started.containment));
  Napi::Array pipes = Napi::Array::New(env);
  for (const os::HostPipe& pipe : started.pipes) {
    const auto slot = static_cast<uint32_t>(pipe.slot);
    if (pipe.path.empty()) {
      pipes[slot] = pipe.descriptor;
    } else {
      pipes[slot] = pipe.path;
    }
  }
  object["pipes"] = pipes;
  return object;
}

Napi::Object toJs(Napi::Env env, const TreeEvent& event) {
  Napi::Object object = Napi::Object::New(env);
  if (const auto* start = std::get_if<StartOutcome>(&event)) {
    if (start->started) object["started"] = toJs(env, *start->started);
    if (!start->started) object["failed"] = toJs(env, start->started.error());
    if (start->keeperFailure) object["keeperFailure"] = toJs(env, *start->keeperFailure);
  } else if (const auto* update = std::get_if<os::TreeUpdate>(&event)) {
    if (update->exit) object["exit"] = toExit(env, *update->exit);
    if (update->end) object["end"] = toReport(env, *update->end);
  } else if (const auto* output = std::get_if<Output>(&event)) {
    object["slot"] = output->slot;
  } else if (const auto* drained = std::get_if<InputDrained>(&event)) {
    object["inputOpen"] = drained->open;
  } else if (const auto* timedOut = std::get_if<TimedOut>(&event)) {
    object["timedOut"] = timedOut->idle ? "idle-timeout" : "timeout";
  }
  return object;
}

}  // namespace procguard::bind
