#include "common/charter.cc"

#include "fuzz.h"

using namespace procguard;

namespace {

// Any byte but zero is a true flag, so only the second encoding need equal the first.
void checkBytes(std::string_view bytes) {
  const std::optional<Charter> charter = decodeCharter(bytes);
  if (!charter) return;
  REQUIRE(!charter->request.stdio.empty());
  const std::string again = encodeCharter(*charter);
  REQUIRE(again.size() == bytes.size());
  REQUIRE(encodeCharter(decodeCharter(again).value()) == again);
  REQUIRE(!decodeCharter(bytes.substr(0, bytes.size() - 1)) && !decodeCharter(again + '\0'));
}

Charter charterWith(const std::string& text) {
  Charter charter{.folder = text + "f",
                  .address = text + "a",
                  .hostsKey = text + "h",
                  .stewardsKey = text + "s",
                  .maxOutput = text.size() + 1,
                  .log = text + "l",
                  .isDaemon = true};
  charter.request.command.argv = {text, ""};
  charter.request.stdio.resize(3);
  return charter;
}

// A field that is left out of the wire order would come back as its default.
void checkRoundTrip(const Charter& sent) {
  const Charter got = decodeCharter(encodeCharter(sent)).value();
  REQUIRE(got.folder == sent.folder && got.address == sent.address && got.log == sent.log);
  REQUIRE(got.hostsKey == sent.hostsKey && got.stewardsKey == sent.stewardsKey);
  REQUIRE(got.maxOutput == sent.maxOutput && got.isDaemon);
  REQUIRE(got.request.command.argv == sent.request.command.argv && got.request.stdio.size() == 3);
}

}  // namespace

void fuzz(std::string_view input) {
  checkBytes(input);
  checkRoundTrip(charterWith(std::string(input)));
  if (input.empty()) return;
  // Random bytes rarely get past the first counts, so the input also overwrites a good charter.
  std::string good = encodeCharter(charterWith(""));
  const size_t place = static_cast<uint8_t>(input[0]) * good.size() / 256;
  checkBytes(good.replace(place, input.size() - 1, input.substr(1)));
}
