#include <array>

#include "bind/tree_values.h"
#include "bind/values.h"

namespace procguard::bind {
namespace {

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

Napi::Object toExit(Napi::Env env, const os::ExitStatus& status, bool wasStopped) {
  Napi::Object object = Napi::Object::New(env);
  if (status.code) object["code"] = static_cast<double>(*status.code);
  if (status.signal) object["signal"] = *status.signal;
  if (wasStopped) object["stopped"] = true;
  return object;
}

void describe(Napi::Object event, const StartOutcome& start) {
  const Napi::Env env = event.Env();
  if (start.started) event["started"] = toJs(env, *start.started);
  if (!start.started) event["failed"] = toJs(env, start.started.error());
  if (start.keeperFailure) event["keeperFailure"] = toJs(env, *start.keeperFailure);
  if (start.timedOut) event["timedOut"] = "timeout";
}

void describe(Napi::Object event, const os::TreeUpdate& update) {
  const Napi::Env env = event.Env();
  if (update.timedOut) {
    const auto& [deadline, newTimeout] = *update.timedOut;
    event["timedOut"] = deadline == os::Deadline::Idle ? "idle-timeout" : "timeout";
    if (newTimeout) event["newTimeout"] = static_cast<double>(newTimeout->count());
  }
  if (update.exit) event["exit"] = toExit(env, *update.exit, update.leaderWasStopped);
  if (update.settled) event["settled"] = toJs(env, *update.settled);
  if (update.end) event["end"] = toJs(env, *update.end);
  if (update.usage) event["usage"] = toJs(env, *update.usage);
}

void describe(Napi::Object event, const Output& output) {
  event[output.bytes.empty() ? "outputEnded" : "slot"] = output.slot;
}

void describe(Napi::Object event, const InputDrained& drained) {
  event["inputOpen"] = drained.open;
}

void describe(Napi::Object, const NothingYet&) {}

}  // namespace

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
  if (started.terminal) {
    object["terminalMaster"] = started.terminal->master;
    object["terminalName"] = started.terminal->name;
  }
  return object;
}

Napi::Object toJs(Napi::Env env, const os::StopReport& report) {
  Napi::Object object = Napi::Object::New(env);
  object["stopped"] = toSummaries(env, report.stopped);
  object["survivors"] = toSummaries(env, report.survivors);
  object["forced"] = report.forced;
  if (!report.spared.empty()) object["spared"] = toSummaries(env, report.spared);
  if (!report.kept.empty()) object["kept"] = toSummaries(env, report.kept);
  if (!report.unverified.empty()) object["unverified"] = report.unverified;
  if (report.exceeded) {
    object["exceeded"] = os::kCapNames.at(static_cast<size_t>(report.exceeded->cap));
    object["reached"] = static_cast<double>(report.exceeded->reached);
  }
  if (report.cut) {
    Napi::Object cut = Napi::Object::New(env);
    cut["members"] = toSummaries(env, report.cut->members);
    cut["leftInputUnread"] = report.cut->leftInputUnread;
    object["cut"] = cut;
  }
  return object;
}

Napi::Object toJs(Napi::Env env, const os::Usage& usage) {
  Napi::Object object = Napi::Object::New(env);
  object["cpuMs"] = usage.cpuMs;
  object["peakMemoryBytes"] = static_cast<double>(usage.peakMemoryBytes);
  object["memoryBytes"] = static_cast<double>(usage.memoryBytes);
  object["processes"] = static_cast<double>(usage.processes);
  return object;
}

Napi::Object toJs(Napi::Env env, const TreeEvent& event) {
  Napi::Object object = Napi::Object::New(env);
  std::visit([&](const auto& one) { describe(object, one); }, event);
  return object;
}

}  // namespace procguard::bind
