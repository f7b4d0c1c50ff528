//===- X86PatternsTest.cpp - Cached decoding against LLVM -----------------===//

#include "X86.h"

#include "Testing.h"

#include <random>

using namespace zbrs;

static bool areSame(const std::optional<Instruction> &Left,
                    const std::optional<Instruction> &Right) {
  auto Fields = [](const Instruction &Inst) {
    return std::tuple(Inst.Address, Inst.Operand, Inst.Length, Inst.Kind,
                      Inst.IsEpilogue);
  };
  return Left && Right ? Fields(*Left) == Fields(*Right) : !Left && !Right;
}

static bool areSame(const llvm::MCInst &Left, const llvm::MCInst &Right) {
  auto ValueOf = [](const llvm::MCOperand &Operand) {
    return Operand.isReg() ? int64_t(unsigned(Operand.getReg()))
                           : Operand.getImm();
  };
  return Left.getOpcode() == Right.getOpcode() &&
         Left.getFlags() == Right.getFlags() &&
         std::ranges::equal(Left, Right, {}, ValueOf, ValueOf);
}

TEST_CASE("x86-64 patterns decode as LLVM does") {
  const std::vector<uint8_t> Leads[] = {
      {},           {0x48},       {0x41},       {0x66},
      {0x66, 0x4c}, {0xf2},       {0xf3},       {0xf3, 0x48},
      {0x0f},       {0x4d, 0x0f}, {0x66, 0x0f}, {0x66, 0x48, 0x0f},
      {0xf2, 0x0f}, {0xf3, 0x0f}};
  X86Machine Machine;
  std::mt19937 Random(1);
  for (const std::vector<uint8_t> &Lead : Leads)
    for (unsigned Trial = 0; Trial < 256 * 8; ++Trial) {
      std::vector<uint8_t> Code = Lead;
      Code.push_back(Trial % 256);
      Code.resize(16);
      // Ever less changes, so that later rounds meet what earlier ones cached.
      for (size_t Kept = Lead.size() + 1; Kept < Lead.size() + 7; ++Kept) {
        std::generate(Code.begin() + Kept, Code.end(), std::ref(Random));
        Bytes Window = Bytes(Code).first(Random() % 4 ? 16 : 1 + Random() % 15);
        uint64_t Address = Random();
        llvm::MCInst Wanted;
        std::vector<llvm::MCInst> Got;
        auto First = [&](std::vector<llvm::MCInst> *FullForms) {
          std::vector<Instruction> Found;
          return Machine.decodeRun(Window, Address, 1, Found, FullForms)
                     ? std::optional(Found.front())
                     : std::nullopt;
        };
        auto Fresh = Machine.decodeInFull(Window, Address, Wanted);
        if (!areSame(First(nullptr), Fresh) || !areSame(First(&Got), Fresh) ||
            (Fresh && !areSame(Got.front(), Wanted)))
          FAIL("differs on " << llvm::toHex(asText(Window)));
      }
    }
  CHECK(llvm::count_if(Machine.Patterns, [](const X86Pattern &Pattern) {
          return Pattern.Key != X86Pattern().Key;
        }) > 1000);
}
