#include "common/wrap_report.h"

namespace procguard {
namespace {

constexpr size_t kMostNamed = 10;

std::string inMebibytes(uint64_t bytes) {
  constexpr uint64_t kMebibyte = uint64_t{1} << 20;
  const uint64_t tenths = bytes % kMebibyte * 10 / kMebibyte;
  return std::to_string(bytes / kMebibyte) + "." + std::to_string(tenths) + " MiB";
}

std::string describeExcess(const os::Excess& excess, const os::Caps& caps) {
  const std::string reached = std::to_string(excess.reached);
  switch (excess.cap) {
    case os::Cap::MemoryBytes:
      return inMebibytes(excess.reached) + " of memory, over its cap of " +
             inMebibytes(caps.memoryBytes);
    case os::Cap::Processes:
      return reached + " processes, over its cap of " + std::to_string(caps.processes);
    case os::Cap::CpuMs:
      break;
  }
  return reached + " ms of CPU time, over its cap of " + std::to_string(caps.cpuMs) + " ms";
}

std::string nameMembers(const std::vector<os::Member>& members) {
  std::string text;
  for (size_t index = 0; index < members.size(); ++index) {
    if (index == kMostNamed)
      return text + " and " + std::to_string(members.size() - index) + " more";
    const os::Member& member = members[index];
    text += (index == 0 ? "" : ", ") + member.name + " (PID " + std::to_string(member.process.pid) +
            ")";
  }
  return text;
}

std::string describeCut(const os::Cut& cut) {
  return "Output was cut: stopped " + nameMembers(cut.members) +
         (cut.leftInputUnread ? " with input unread. Have the command wait for its filters"
                              : " at work. Raise the grace period, or have the command wait");
}

}  // namespace

std::string describeTimeout(const WrapArguments& arguments) {
  return "Timed out after " + std::to_string(arguments.policy.deadlines.total.count()) +
         " ms: stopping the command";
}

std::vector<std::string> describeEnd(const os::StopReport& report, const WrapArguments& arguments,
                                     bool stoppedLeftovers) {
  std::vector<std::string> lines;
  if (report.exceeded && arguments.reporting != Reporting::Nothing) {
    lines.push_back("Killed the command's tree at " +
                    describeExcess(*report.exceeded, arguments.policy.caps));
  }
  if (arguments.reporting == Reporting::All && !report.exceeded) {
    if (stoppedLeftovers && !report.stopped.empty()) {
      lines.push_back("Stopped what the command left running: " + nameMembers(report.stopped));
    }
  }
  if (report.cut && arguments.reporting != Reporting::Nothing)
    lines.push_back(describeCut(*report.cut));
  if (arguments.reporting == Reporting::All && !report.unverified.empty()) {
    lines.push_back("The tree was not seen empty: " + report.unverified);
  }
  if (!report.survivors.empty()) lines.push_back("Could not stop " + nameMembers(report.survivors));
  return lines;
}

}  // namespace procguard
