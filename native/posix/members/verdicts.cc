#include "posix/members/verdicts.h"

#include <algorithm>
#include <csignal>

#include "common/sort_by.h"
#include "os/process_facts.h"
#include "posix/kernel/origins.h"
#include "posix/kernel/sockets.h"
#include "posix/kernel/standard_streams.h"

namespace procguard::posix {
namespace {

using policy::Detachment;
using policy::Fate;

class ListedSuspect final : public policy::Suspect {
 public:
  // `parent` is null for an orphan.
  ListedSuspect(const os::ProcessRow& row, const os::ProcessRow* parent, bool hasLeftSession)
      : row_(row), parent_(parent), hasLeftSession_(hasLeftSession) {}

  std::string_view name() const override { return row_.name; }

  bool runs(const std::string& program) const override {
    if (!executable_) executable_ = executableName(readAgain(row_.ref(), os::Detail::Identity));
    return program == *executable_ || os::isNameOf(row_.name, program);
  }

  std::optional<std::vector<std::string>> arguments() const override {
    auto now = readAgain(row_.ref(), os::Detail::Full);
    return now && now->name == row_.name ? std::move(now->argv) : std::nullopt;
  }

  bool hasVariable(std::string_view nameAndValue) const override {
    return findInEnvironment(row_.pid, nameAndValue).value_or(false);
  }

  Detachment detachment() const override {
    // Whoever has a parent in its session was taken there, and runs in that one's foreground.
    if (!hasLeftSession_ || (parent_ != nullptr && parent_->sid == row_.sid)) return {};
    // The keeper of a nested tree looks like a daemon, and would take its whole tree along.
    if (policy::isKeeper(row_.name))
      return policy::isSteward(*this) ? Detachment::Whole : Detachment::None;
    const auto streams = readStandardStreams(row_.pid);
    // ssh-agent and gpg-agent hide their descriptors from all but root.
    if (streams ? std::ranges::all_of(*streams, leadsToNobody) : parent_ == nullptr) {
      return isInMemory() ? Detachment::Whole : Detachment::None;
    }
    const Listening listening = readListening(row_.pid);
    return listening.onPath || listening.onPort ? Detachment::Serving : Detachment::None;
  }

  bool listensOnPath() const override { return readListening(row_.pid).onPath; }

  bool ignoresHangUp() const override {
    return os::readFacts(row_.ref(), {.politeSignal = SIGHUP, .isGlance = true}).ignores;
  }

 private:
  static bool leadsToNobody(const StandardStream& stream) {
    return stream.kind == StandardStream::Kind::Other || stream.kind == StandardStream::Kind::File;
  }

  // One that is exiting shows no descriptors either. It has given up its memory by then.
  bool isInMemory() const {
    const auto now = readAgain(row_.ref(), os::Detail::Basic);
    return now && now->rssBytes != 0U;
  }

  const os::ProcessRow& row_;
  const os::ProcessRow* parent_;
  const bool hasLeftSession_;
  mutable std::optional<std::string> executable_;
};

// Its input comes from the master, and another of its pipes goes there. A client has only lent the
// master its own ends.
bool carriesFor(const std::vector<PipeEnd>& master, os::Pid pid) {
  std::vector<PipeEnd> ends = listPipeEnds(pid);
  std::erase_if(ends, [&](const PipeEnd& end) {
    return std::ranges::find(master, end.peer, &PipeEnd::self) == master.end();
  });
  const auto input = std::ranges::find(ends, STDIN_FILENO, &PipeEnd::descriptor);
  return input != ends.end() &&
         std::ranges::any_of(ends, [&](const PipeEnd& end) { return end.self != input->self; });
}

}  // namespace

Rows Verdicts::sift(Rows rows, Members* source) {
  someAreUnsettled_ = false;
  if (someStay() ||
      !std::ranges::all_of(rows, [this](const auto& row) { return surelyEnds(row); })) {
    // A verdict must not be lost with a member that the listing missed, nor may those below it be
    // found by somebody who knows of no verdicts.
    for (Roster* judged : {&condemned_, &spared_, &kept_}) {
      for (os::ProcessRow& stray : source ? source->straysOf(*judged, rows) : Rows())
        rows.push_back(std::move(stray));
    }
    spared_.strikeIf([this](const auto& row) { return sparedForNow_.contains(row.ref()); });
    sparedForNow_ = Roster();
    sortBy(rows, [](const os::ProcessRow& row) { return std::pair(row.start.startTime, row.pid); });
    rows = judge(parentsFirst(std::move(rows)));
    if (spareCarriers(rows)) rows = judge(rows);
  }
  if (!areFinal_) return rows;
  for (const os::ProcessRow& row : rows) condemned_.enrol(row);
  return rows;
}

bool Verdicts::surelyEnds(const os::ProcessRow& row) const {
  return isCondemned(row) || !(keeping_.nohup || (keeping_.daemons && hasLeftSession(row)) ||
                               policy::mayBeSpared(row.name, terms_.spare));
}

void Verdicts::keep(policy::Keeping keeping) {
  keeping_ = keeping;
  kept_ = Roster();
  areFinal_ = false;
}

bool Verdicts::isCondemned(const os::ProcessRow& row) const {
  return row.pid == terms_.leader || condemned_.contains(row.ref());
}

bool Verdicts::hasLeftSession(const os::ProcessRow& row) const {
  return row.sid && row.sid != terms_.leadersSession && row.sid != terms_.leader;
}

// Parents come first. A session that a member leads holds only its descendants, orphaned ones too.
Rows Verdicts::judge(const Rows& rows) {
  std::map<os::Pid, const os::ProcessRow*> earlier;
  const auto belongsTo = [](const Roster& roster, const os::ProcessRow& row) {
    return roster.contains(row.ref()) || roster.findVerified(row.ppid) != nullptr ||
           roster.findVerified(row.sid) != nullptr;
  };
  const auto fateOf = [&](const os::ProcessRow& row) {
    if (isCondemned(row)) return Fate::Ends;
    if (belongsTo(spared_, row))
      return belongsTo(sparedForNow_, row) ? Fate::SparedForNow : Fate::Spared;
    const auto parent = earlier.find(row.ppid);
    const ListedSuspect suspect(row, parent == earlier.end() ? nullptr : parent->second,
                                hasLeftSession(row));
    if (!belongsTo(kept_, row)) return policy::fateOf(suspect, terms_.spare, keeping_);
    return std::max(policy::fateOf(suspect, terms_.spare, {}), Fate::Kept);
  };
  Rows rest;
  for (const os::ProcessRow& row : rows) {
    const Fate fate = fateOf(row);
    earlier[row.pid] = &row;
    someAreUnsettled_ = someAreUnsettled_ || fate == Fate::Unsettled;
    if (fate < Fate::Kept) rest.push_back(row);
    if (fate == Fate::Kept) kept_.enrol(row);
    if (fate > Fate::Kept) spared_.enrol(row);
    if (fate == Fate::SparedForNow && !areFinal_) sparedForNow_.enrol(row);
    if (fate == Fate::SparedWithCarriers) masters_.enrol(row);
  }
  kept_.strikeIf([this](const os::ProcessRow& row) { return spared_.contains(row.ref()); });
  return rest;
}

// The proxy of an ssh master is not its child, but that of the ssh which forked it.
bool Verdicts::spareCarriers(const Rows& rows) {
  masters_.verify();
  const size_t before = spared_.countSeen();
  for (const os::ProcessRow& master : masters_.rows()) {
    const std::vector<PipeEnd> ends = listPipeEnds(master.pid);
    if (ends.empty()) continue;
    for (const os::ProcessRow& row : rows) {
      if (!isCondemned(row) && carriesFor(ends, row.pid)) spared_.enrol(row);
    }
  }
  return spared_.countSeen() > before;
}

}  // namespace procguard::posix
