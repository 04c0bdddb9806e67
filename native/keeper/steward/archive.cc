#include "keeper/steward/archive.h"

namespace procguard::steward {
namespace {

// Taken at the start, so that a result still fits once the disk is full.
constexpr size_t kJournalRoom = 4096;

}  // namespace

os::Result<Archive> Archive::create(const Charter& charter) {
  Archive archive;
  auto journal = os::createFile(charter.folder + "/journal");
  if (!journal) return journal.error();
  archive.journal_ = std::move(*journal);
  os::Status ready = archive.journal_->lock();
  if (ready) ready = archive.journal_->writeAt(0, std::string(kJournalRoom, ' '));
  if (!ready) return ready.error();

  const auto& stdio = charter.request.stdio;
  const bool areApart = stdio.size() > 2 && stdio[2].kind == os::StdioSlot::Kind::Captured;
  for (const char* name : {"/output", "/stdout", "/stderr"}) {
    auto ring = Ring::create(charter.folder + name, charter.maxOutput);
    if (!ring) return ring.error();
    archive.rings_.push_back(std::move(*ring));
    if (!areApart) break;
  }
  if (charter.log.empty()) return archive;
  auto log = os::openToAppend(charter.log);
  if (!log) return log.error();
  archive.log_ = std::move(*log);
  return archive;
}

std::optional<os::Error> Archive::addOutput(int slot, std::string_view bytes) {
  output().add(bytes);
  if (rings_.size() > 1) rings_[slot == 1 ? 1 : 2].add(bytes);
  const os::Status logged = log_ ? log_->append(bytes) : os::Done{};
  if (logged) return std::nullopt;
  log_.reset();
  return logged.error();
}

// All lines each time: those that are there do not change, and one that failed gets another chance.
void Archive::addEvent(const std::string& json) {
  events_.push_back(json);
  std::string lines;
  for (const std::string& event : events_) lines.append(event).push_back('\n');
  static_cast<void>(journal_->writeAt(0, lines));
}

}  // namespace procguard::steward
