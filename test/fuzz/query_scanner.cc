#include "posix/host/query_scanner.cc"

#include <tuple>

#include "fuzz.h"

using namespace procguard::posix;

namespace {

auto scanInPieces(std::string_view output, size_t pieceSize) {
  QueryScanner scanner;
  ScannedOutput all;
  for (size_t at = 0; at < output.size(); at += pieceSize) {
    const ScannedOutput found = scanner.scan(output.substr(at, pieceSize));
    REQUIRE(found.mayAsk || found.sureQueries == 0);
    all.sureQueries += found.sureQueries;
    all.mayAsk = all.mayAsk || found.mayAsk;
    all.hasText = all.hasText || found.hasText;
  }
  return std::tuple(all.sureQueries, all.mayAsk, all.hasText);
}

size_t sureQueriesIn(const std::string& output) {
  return QueryScanner().scan(output).sureQueries;
}

}  // namespace

void fuzz(std::string_view input) {
  const auto whole = scanInPieces(input, input.size());
  REQUIRE(whole == scanInPieces(input, 1) && whole == scanInPieces(input, 5));
  REQUIRE(std::get<0>(whole) <= static_cast<size_t>(std::ranges::count(input, '\x1b')));
  // CAN abandons any sequence, so nothing that came before can hide a query.
  const std::string cancelled = std::string(input) + '\x18';
  REQUIRE(sureQueriesIn(cancelled + "\x1b[6n") == sureQueriesIn(cancelled) + 1);
  REQUIRE(!answersSureQuery(input) || input.starts_with('\x1b'));
}
