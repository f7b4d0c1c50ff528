//===- ShellQuoteTest.cpp - Tests of shellQuote ---------------------------===//

#include "zbrs/Support/ShellQuote.h"

#include "Testing.h"

using namespace zbrs;

TEST_CASE("only words that need quotes get them") {
  CHECK(shellQuote("./app-1.0") == "./app-1.0");
  CHECK(shellQuote("") == "''");
  CHECK(shellQuote("a b;$x") == "'a b;$x'");
  CHECK(shellQuote("it's") == R"('it'\''s')");
  CHECK(shellQuote("end'") == R"('end'\''')");
}
