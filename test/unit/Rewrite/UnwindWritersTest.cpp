//===- UnwindWritersTest.cpp - What is written reads back the same --------===//

#include "Repair/UnwindWriters.h"
#include "Testing.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace zbrs;
using namespace llvm::dwarf;

static UnwindRules drawRules(std::mt19937 &Dice) {
  UnwindRules Rules{.ArgumentsSize = Dice() % 2 * 16,
                    .IsReturnSigned = Dice() % 2 == 0};
  if (Dice() % 8) {
    Rules.CfaColumn = 6 + Dice() % 2;
    Rules.CfaOffset = (int64_t(Dice() % 40) - 4) * 8;
  } else {
    Rules.CfaExpression = Dice() % 2 ? "\x77\x08" : "\x76\x78\x06";
  }
  for (uint64_t Column : {3, 16, 72}) {
    int64_t Offset = (int64_t(Dice() % 6) - 3) * 8;
    std::array<RegisterRule, 6> Choices{
        {{Column, DW_CFA_offset_extended_sf, Offset},
         {Column, DW_CFA_val_offset_sf, Offset},
         {Column, DW_CFA_register, 12},
         {Column, DW_CFA_expression, 0, "\x76\x70"},
         {Column, DW_CFA_undefined},
         {Column, DW_CFA_same_value}}};
    // The CIE has a rule for the return address, so each row has one.
    if (Column == 16 || Dice() % 3)
      Rules.Registers.push_back(Choices[Dice() % Choices.size()]);
  }
  return Rules;
}

TEST_CASE("any rows are encoded so that they read back") {
  std::mt19937 Dice(1); // NOLINT(bugprone-random-generator-seed)
  Cie Common{.CodeFactor = 4,
             .DataFactor = -8,
             .Instructions = asBytes("\x0c\x07\x08\x90\x01")};
  for (unsigned Round = 0; Round < 300; ++Round) {
    std::vector<FrameRow> Rows;
    auto Start = LinkAddress(0x1000);
    for (unsigned Count = 1 + Dice() % 8; Count--;) {
      Rows.push_back({Start, drawRules(Dice)});
      Start = Start + (4 << Dice() % 20);
    }
    ByteBuffer Program = encodeRows(Common, Rows);
    CHECK(readRows(Fde{.Start = Rows.front().Start,
                       .Common = &Common,
                       .Instructions = asBytes(Program)}) == Rows);
  }
}

TEST_CASE("remembered rules come back, but not the size of the arguments") {
  Cie Common{.CodeFactor = 1, .DataFactor = -8};
  auto Read = [&](StringRef Program) {
    return readRows(Fde{.Common = &Common, .Instructions = asBytes(Program)});
  };
  std::vector<FrameRow> Rows = Read("\x0e\x20\x0a\x0e\x08\x2d\x2e\x10\x41\x0b");
  REQUIRE(Rows.size() == 2);
  CHECK(Rows[0].Rules == UnwindRules{0, 8, "", 16, true});
  CHECK(Rows[1].Rules == UnwindRules{0, 32, "", 16, false});

  CHECK(Read("\x0b").empty());     // Nothing was remembered.
  CHECK(Read("\x0e").empty());     // The operand is missing.
  CHECK(Read("\x2c\x41").empty()); // A signature that depends on the address.
}

TEST_CASE("an exception table has an LPStart only where offsets cannot do") {
  auto Write = [](uint64_t Pad) {
    ExceptionTable Table{.TypeEncoding = DW_EH_PE_omit,
                         .CallSiteEncoding = DW_EH_PE_uleb128,
                         .Sites = {{LinkAddress(0x1004), 5, LinkAddress(Pad)}}};
    TableBuffer Section;
    writeExceptionTable(Section, Table, LinkAddress(0x1000));
    return llvm::toHex(std::move(Section).resolve(LinkAddress(0x2000)));
  };
  CHECK(Write(0) == "FFFF010404050000");
  CHECK(Write(0x1020) == "FFFF010404052000");
  // From 0x2001 back to 0xfff, which is one before the landing pad.
  CHECK(Write(0x1000) == "1BFEEFFFFFFF010404050100");
}
