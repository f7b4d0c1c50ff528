//===- ByteCursorTest.cpp - Tests of ByteCursor ---------------------------===//

#include "zbrs/Support/ByteCursor.h"

#include "Testing.h"

using namespace zbrs;

TEST_CASE("a cursor stays failed after a read past the end") {
  const uint8_t Data[] = {1, 2, 3};
  ByteCursor Cursor(Data);
  CHECK(Cursor.read<uint16_t>() == 0x0201);
  CHECK_FALSE(Cursor.failed());
  CHECK(Cursor.read<uint16_t>() == 0);
  CHECK(Cursor.read<uint8_t>() == 0);
  CHECK(Cursor.failed());
}

TEST_CASE("a count whose size overflows is past the end") {
  const uint8_t Data[16] = {};
  ByteCursor Cursor(Data);
  CHECK(Cursor.take((uint64_t(1) << 61) + 1, 8).empty());
  CHECK(Cursor.failed());
}
