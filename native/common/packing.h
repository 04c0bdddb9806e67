// Records as bytes, between two programs of one build. A record's `fields`, in its own namespace,
// gives the order.
#pragma once

#include <bit>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "os/tree.h"

namespace procguard::os {

// clang-format off
inline auto fields(StartMarker& m) { return std::tie(m.startTime, m.uniqueId); }
inline auto fields(ProcessRef& m) { return std::tie(m.pid, m.start); }
inline auto fields(Image& m) { return std::tie(m.path, m.fileId); }
inline auto fields(Member& m) { return std::tie(m.process, m.name); }
inline auto fields(ExitStatus& m) { return std::tie(m.code, m.signal); }
inline auto fields(ProcessRow& m) { return std::tie(m.pid, m.ppid, m.pgid, m.sid, m.name, m.state, m.start, m.startedAtMs, m.rssBytes, m.cpuMs); }
inline auto fields(Usage& m) { return std::tie(m.cpuMs, m.peakMemoryBytes, m.memoryBytes, m.processes); }
inline auto fields(Excess& m) { return std::tie(m.cap, m.reached); }
inline auto fields(Cut& m) { return std::tie(m.members, m.leftInputUnread); }
inline auto fields(StopReport& m) { return std::tie(m.stopped, m.survivors, m.spared, m.kept, m.forced, m.unverified, m.exceeded, m.cut); }
inline auto fields(Expiry& m) { return std::tie(m.deadline, m.newTimeout); }
inline auto fields(TreeUpdate& m) { return std::tie(m.timedOut, m.exit, m.leaderWasStopped, m.settled, m.end, m.usage); }
inline auto fields(Spare& m) { return std::tie(m.shared, m.daemons, m.programs, m.everyone, m.stewards); }
inline auto fields(Caps& m) { return std::tie(m.memoryBytes, m.processes, m.cpuMs); }
inline auto fields(Deadlines& m) { return std::tie(m.total, m.idle, m.coversStart, m.endWithLeader, m.fedByHost); }
inline auto fields(StopRequest& m) { return std::tie(m.signal, m.gracePeriod, m.order, m.awaitsLeader, m.keepsNohup); }
inline auto fields(TreePolicy& m) { return std::tie(m.stop, m.leftovers, m.longestLinger, m.spare, m.caps, m.deadlines, m.watchesPeak); }
inline auto fields(Command& m) { return std::tie(m.file, m.argv, m.env, m.cwd, m.uid, m.gid, m.disclaim, m.transparent); }
inline auto fields(StdioSlot& m) { return std::tie(m.kind, m.descriptor); }
inline auto fields(TerminalSize& m) { return std::tie(m.columns, m.rows); }
// clang-format on

}  // namespace procguard::os

namespace procguard::packing {

static_assert(std::endian::native == std::endian::little);

template <typename T>
constexpr bool kIsPlain =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, os::Milliseconds>;

struct Writer {
  std::string bytes;

  template <typename T>
  void put(T& value) {
    if constexpr (kIsPlain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      std::apply([this](auto&... field) { (this->put(field), ...); }, fields(value));
    }
  }
  void put(std::string& text) {
    putCount(text.size());
    bytes += text;
  }
  template <typename T>
  void put(std::vector<T>& items) {
    putCount(items.size());
    for (T& item : items) put(item);
  }
  template <typename T>
  void put(std::optional<T>& item) {
    putCount(item ? 1 : 0);
    if (item) put(*item);
  }
  void putCount(size_t size) {
    auto count = static_cast<uint32_t>(size);
    put(count);
  }
};

struct Reader {
  std::string_view rest;
  bool failed = false;

  template <typename T>
  void get(T& value) {
    if constexpr (kIsPlain<T>) {
      const std::string_view raw = take(sizeof value);
      if (!failed) std::memcpy(static_cast<void*>(&value), raw.data(), sizeof value);
    } else {
      std::apply([this](auto&... field) { (this->get(field), ...); }, fields(value));
    }
  }
  void get(bool& flag) {
    uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }
  void get(std::string& text) { text = take(getCount()); }
  template <typename T>
  void get(std::vector<T>& items) {
    for (uint32_t left = getCount(); left > 0 && !failed; --left) get(items.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& item) {
    if (getCount() != 0) get(item.emplace(T{}));
  }
  uint32_t getCount() {
    uint32_t count = 0;
    get(count);
    return count;
  }
  std::string_view take(size_t size) {
    failed = failed || size > rest.size();
    if (failed) return {};
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
};

}  // namespace procguard::packing
