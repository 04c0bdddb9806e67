#include "linux/proc_text.cc"

#include "fuzz.h"
#include "linux/memory_text.cc"
#include "linux/usage_text.cc"
#include "linux/wait_text.cc"

using namespace procguard::procfs;

namespace {

constexpr std::string_view kStatTail =
    ") S 7 8 9 0 -1 4194304 1 0 2 0 3 4 5 6 20 0 1 0 555 1 66 1 1 1 1 0 0 0 0 0 0 0 0 0 17 0\n";

// A process chooses its own name, and must not be able to forge a field with it.
void checkAsName(std::string_view name) {
  const std::string text = "42 (" + std::string(name) + std::string(kStatTail);
  const auto stat = parseStat(text);
  REQUIRE(stat && stat->name == name && stat->isProcess);
  REQUIRE(stat->ppid == 7 && stat->pgid == 8 && stat->sid == 9 && stat->startTicks == 555);
  REQUIRE(stat->pageFaults == 1 + 2 && stat->reapedCpuTicks == 5 + 6);
  REQUIRE(stat->reapedPageFaults == 0 && !stat->forkedWithoutExec);
}

// Random bytes rarely make 36 good fields, so the input also replaces part of a good line.
void checkAsFields(std::string_view input) {
  if (input.empty()) return;
  std::string text = "42 (name" + std::string(kStatTail);
  text.replace(static_cast<uint8_t>(input[0]) % text.size(), 1, input.substr(1));
  parseStat(text);
}

void checkPidListInPieces(std::string_view text) {
  std::vector<int> whole;
  std::vector<int> pieced;
  parsePidList(text, [&](int pid) { whole.push_back(pid); });
  const auto add = [&](int pid) { pieced.push_back(pid); };
  std::string rest(parsePidList(text.substr(0, text.size() / 2), add));
  parsePidList(rest += text.substr(text.size() / 2), add);
  REQUIRE(whole == pieced);
  for (const int pid : whole) REQUIRE(pid > 0);
}

void checkArguments(std::string_view text) {
  const std::vector<std::string> arguments = splitArguments(text);
  std::string joined;
  for (const std::string& argument : arguments) joined += argument + '\0';
  REQUIRE(joined.starts_with(text) && joined.size() <= text.size() + 1);
  REQUIRE(arguments.empty() || hasEntry(text, arguments.back()));
}

void checkMemoryFigures(const std::string& text) {
  Sizes sizes;
  sizes.takeLine(text);
  sizes.takeLine("RssAnon:\t" + std::to_string(text.size()) + " kB" + text);
  REQUIRE(sizes.anonymous == text.size() * 1024);

  Pages pages;
  pages.takeLine("Pss: " + text);
  // A summary from before Linux 5.3 must not pass for one that tells the kinds apart.
  REQUIRE(pages.share % 1024 == 0 && !pages.anonymousShare);
  pages.takeLine(text);
  pages.leastAnonymousShare();
}

// A process chooses the names of the files that it maps, and of mount points.
void checkMappings(const std::string& text) {
  parseMapping(text);
  parseMapping("7f00-" + text);
  REQUIRE(!parseMapping("Pss: " + text));
  const std::string heading = "7f00-7f10 r--p 00001000 08:1a 12 /" + text;
  const auto mapping = parseMapping(heading);
  REQUIRE(mapping && mapping->size == 0x10 && mapping->offset == 0x1000 && mapping->inode == 12);
  REQUIRE(!mapping->isSegment);
  Pages pages;
  pages.takeLine(heading);
  REQUIRE(pages.share == 0 && pages.resident == 0);

  parseTmpfsDevice(text);
  REQUIRE(parseTmpfsDevice("1 2 8:26 / /a rw shared:3 - tmpfs " + text) == mapping->device);
  REQUIRE(!parseTmpfsDevice("1 2 8:26 / /tmpfs rw - ext4 " + text));
}

void checkWaits(const std::string& text) {
  constexpr int kLimit = 1024;
  parseBlockedCall(text);
  parseBlockedCall("0 0x" + text);
  REQUIRE(parseBlockedCall("running" + text).number == -1);
  const BlockedCall call = parseBlockedCall("7 0x1f 0x2 " + text);
  REQUIRE(call.number == 7 && call.first == 0x1f && call.second == 2);

  const auto reads = parseEpollReads(
      "tfd:  4 events:  1c data: 4\ntfd:  5 events:  19 data: 5\ntfd:" + text, kLimit);
  REQUIRE(!reads.empty() && reads.front() == 5);
  for (const int descriptor : reads) REQUIRE(descriptor >= 0 && descriptor < kLimit);
  for (const int descriptor : parseEpollReads("tfd: " + text + " events: 1", kLimit)) {
    REQUIRE(descriptor >= 0 && descriptor < kLimit);
  }
}

}  // namespace

void fuzz(std::string_view input) {
  parseStat(input);
  parseBootOffset(input);
  parseBootOffset("boottime " + std::string(input));
  REQUIRE(parsePid(input).value_or(1) > 0);
  REQUIRE(parseNativePid(input).value_or(1) > 0);
  REQUIRE(parseNativePid("NStgid:" + std::string(input)).value_or(1) > 0);
  checkAsName(input);
  checkAsFields(input);
  checkPidListInPieces(input);
  checkArguments(input);
  parseWrites(input);
  REQUIRE(parseWrites(std::string(input) + "\nwchar: 7\ncancelled_write_bytes: 9\n").toAnything ==
          7);
  checkMemoryFigures(std::string(input));
  checkMappings(std::string(input));
  checkWaits(std::string(input));
}
