#include "common/charter.h"

#include "common/packing.h"

namespace procguard {

static auto fields(Charter& m) {
  os::TreeRequest& tree = m.request;
  return std::tie(tree.command, tree.stdio, tree.policy, tree.pseudoTerminal,
                  tree.keeperLeadsSession, tree.keeperPath, m.folder, m.address, m.hostsKey,
                  m.stewardsKey, m.maxOutput, m.log, m.isDaemon, m.leavesParent);
}

std::string encodeCharter(Charter charter) {
  packing::Writer writer;
  writer.put(charter);
  return std::move(writer.bytes);
}

std::optional<Charter> decodeCharter(std::string_view bytes) {
  packing::Reader reader{bytes};
  Charter charter;
  reader.get(charter);
  if (reader.failed || !reader.rest.empty() || charter.request.stdio.empty()) return std::nullopt;
  return charter;
}

}  // namespace procguard
