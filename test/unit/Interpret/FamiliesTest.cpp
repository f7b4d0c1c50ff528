//===- FamiliesTest.cpp - Each family of instructions, on the processor ---===//

#include "Testing.h"
#include "Trials.h"

using namespace zbrs;
using namespace zbrs::x86;

static bool isIn(const Form &Shape, ZydisInstructionCategory Category) {
  return Shape.Example.Info.meta.category == Category;
}

static bool is16Bit(const Form &Shape) {
  return Shape.Example.Info.operand_width == 16;
}

TEST_CASE("arithmetic agrees with the processor") {
  CHECK(checkRules(arithmeticRules(), [](const Form &Shape) {
          return Shape.name() == "cmpxchg" && !Shape.hasMemory();
        }) == "");
}

TEST_CASE("bit operations agree with the processor") {
  auto AddressesBitString = [](const Form &Shape) {
    return Shape.name().starts_with("bt") && Shape.hasMemory() &&
           !Shape.Example.Info.raw.imm[0].size;
  };
  CHECK(checkRules(bitRules(), AddressesBitString) == "");
}

TEST_CASE("control state agrees with the processor") {
  CHECK(checkRules(environmentRules()) == "");
}

TEST_CASE("moves agree with the processor") {
  CHECK(checkRules(moveRules(), [](const Form &Shape) {
          return Shape.Example.Info.raw.disp.size == 64 ||
                 (is16Bit(Shape) &&
                  (Shape.name() == "bswap" || Shape.name() == "movsxd"));
        }) == "");
  CHECK(checkModelled([](const Form &Shape) {
          return isIn(Shape, ZYDIS_CATEGORY_CMOV) ||
                 isIn(Shape, ZYDIS_CATEGORY_SETCC);
        }) == "");
}

TEST_CASE("multiplication agrees with the processor") {
  CHECK(checkRules(multiplyRules()) == "");
}

TEST_CASE("shifts agree with the processor") {
  CHECK(checkRules(shiftRules(), [](const Form &Shape) {
          return is16Bit(Shape) && Shape.name().ends_with("d");
        }) == "");
}

TEST_CASE("block copies and fills agree with the processor") {
  CHECK(checkRules(stringRules()) == "");
  CHECK(checkModelled([](const Form &Shape) {
          return isIn(Shape, ZYDIS_CATEGORY_STRINGOP) &&
                 (Shape.name().starts_with("movs") ||
                  Shape.name().starts_with("stos"));
        }) == "");
}

TEST_CASE("branches and the stack agree with the processor") {
  CHECK(checkModelled([](const Form &Shape) {
          const ZydisDecodedInstruction &Info = Shape.Example.Info;
          StringRef Name = Shape.name();
          if (is16Bit(Shape) || Shape.Prefix || Shape.IsLong ||
              Info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
            return false;
          if (Name == "push" || Name == "pop")
            return !Shape.Map && (Shape.Opcode != 0x8f || !Shape.hasMemory()) &&
                   Shape.Opcode != 0x5c;
          return (Name.starts_with("j") && Name != "jrcxz") || Name == "call" ||
                 Name == "leave" || (Name == "ret" && Shape.Opcode == 0xc3);
        }) == "");
}

TEST_CASE("floating point agrees with the processor") {
  CHECK(checkRules(floatRules(), [](const Form &Shape) {
          return isIn(Shape, ZYDIS_CATEGORY_STRINGOP); // The other cmpsd.
        }) == "");
}

TEST_CASE("lane arithmetic agrees with the processor") {
  CHECK(checkRules(laneRules()) == "");
}

TEST_CASE("shuffles agree with the processor") {
  CHECK(checkRules(shuffleRules()) == "");
}

TEST_CASE("text searches agree with the processor") {
  CHECK(checkRules(textSearchRules()) == "");
  // The immediate selects among 128 operations.
  CHECK(checkSound(
            [](const Form &Shape) { return Shape.name().ends_with("stri"); },
            2000) == "");
}

TEST_CASE("vector moves agree with the processor") {
  CHECK(checkRules(vectorMoveRules()) == "");
}

// Catch2 cannot skip a test, so test/interpret/avx512.test runs this one.
TEST_CASE("AVX-512 agrees with the processor", "[.avx512]") {
  REQUIRE(Sandbox::hasAvx512());
  CHECK(checkRules(evexRules(), noGaps, /*IsEvex=*/true) == "");
  CHECK(checkRules(maskRules()) == "");
}

TEST_CASE("no instruction leaves a wrong value known") {
  CHECK(checkSound([](const Form &) { return true; }, 12) == "");
}
