#include "keeper/steward/json.h"

#include "common/marker_text.h"

namespace procguard::steward {
namespace {

int64_t whole(auto number) {
  return static_cast<int64_t>(number);
}

Json describeReport(const os::StopReport& report) {
  Json json;
  json.members("stopped", report.stopped).members("survivors", report.survivors);
  json.flag("forced", report.forced);
  if (!report.spared.empty()) json.members("spared", report.spared);
  if (!report.kept.empty()) json.members("kept", report.kept);
  if (!report.unverified.empty()) json.text("unverified", report.unverified);
  if (report.exceeded) {
    json.text("exceeded", os::kCapNames.at(static_cast<size_t>(report.exceeded->cap)));
    json.number("reached", whole(report.exceeded->reached));
  }
  if (const auto& cut = report.cut) {
    json.object(
        "cut",
        Json().members("members", cut->members).flag("leftInputUnread", cut->leftInputUnread));
  }
  return json;
}

Json describeExit(const os::ExitStatus& status, bool wasStopped) {
  Json json;
  if (status.code) json.number("code", *status.code);
  if (status.signal) json.number("signal", *status.signal);
  if (wasStopped) json.flag("stopped", true);
  return json;
}

}  // namespace

Json& Json::text(std::string_view name, std::string_view value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char each : value) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte < ' ' || each == '"' || each == '\\') {
      quoted.append("\\u00").append({kDigits[byte / 16], kDigits[byte % 16]});
    } else {
      quoted += each;
    }
  }
  return raw(name, quoted + '"');
}

Json& Json::members(std::string_view name, const std::vector<os::Member>& members) {
  std::string list;
  for (const os::Member& member : members) {
    if (!list.empty()) list += ',';
    list += Json().number("pid", member.process.pid).text("name", member.name).spelt();
  }
  return raw(name, "[" + list + "]");
}

Json& Json::raw(std::string_view name, std::string_view value) {
  fields_.append(fields_.empty() ? "\"" : ",\"").append(name).append("\":").append(value);
  return *this;
}

Json toJson(const os::Error& error) {
  return Json().number("errno", error.code).text("syscall", error.call);
}

Json toJson(const os::ProcessRef& process) {
  return Json().number("pid", process.pid).text("startMarker", formatMarker(process.start));
}

Json toJson(const os::Usage& usage) {
  return Json()
      .number("cpuMs", whole(usage.cpuMs))
      .number("peakMemoryBytes", whole(usage.peakMemoryBytes))
      .number("memoryBytes", whole(usage.memoryBytes))
      .number("processes", whole(usage.processes));
}

Json toJson(const os::InputWaiter& waiter) {
  return Json()
      .number("pid", waiter.pid)
      .text("name", waiter.name)
      .flag("isBlocked", waiter.isBlocked)
      .flag("readsKeys", waiter.readsKeys)
      .flag("isSecret", waiter.isSecret);
}

Json toJson(const os::StartedTree& started) {
  return toJson(started.leader)
      .text("executable", started.image.path)
      .text("fileId", started.image.fileId);
}

Json toJson(const os::TreeUpdate& update) {
  Json json;
  if (const auto& expiry = update.timedOut) {
    json.text("timedOut", expiry->deadline == os::Deadline::Idle ? "idle-timeout" : "timeout");
    if (expiry->newTimeout) json.number("newTimeout", expiry->newTimeout->count());
  }
  if (update.exit) json.object("exit", describeExit(*update.exit, update.leaderWasStopped));
  if (update.settled) json.object("settled", describeReport(*update.settled));
  if (update.end) json.object("end", describeReport(*update.end));
  if (update.usage) json.object("usage", toJson(*update.usage));
  return json;
}

}  // namespace procguard::steward
