// What a steward reports, as JSON in the shapes of lib/binding/trees.ts.
#pragma once

#include "os/tree.h"

namespace procguard::steward {

// An object.
class Json {
 public:
  Json& text(std::string_view name, std::string_view value);
  Json& number(std::string_view name, int64_t value) { return raw(name, std::to_string(value)); }
  Json& flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
  Json& object(std::string_view name, const Json& value) { return raw(name, value.spelt()); }
  Json& members(std::string_view name, const std::vector<os::Member>& members);

  std::string spelt() const { return "{" + fields_ + "}"; }

 private:
  Json& raw(std::string_view name, std::string_view value);

  std::string fields_;
};

Json toJson(const os::Error& error);
Json toJson(const os::ProcessRef& process);
Json toJson(const os::Usage& usage);
Json toJson(const os::InputWaiter& waiter);
Json toJson(const os::StartedTree& started);
Json toJson(const os::TreeUpdate& update);

}  // namespace procguard::steward
